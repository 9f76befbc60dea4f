// One search in a child process, as its parent sees it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include "process/batch.hpp"
#include "process/descriptor.hpp"

namespace fencepost::detail {

class search_child {
 public:
  search_child(const search_job& job, double stall_seconds);
  search_child(const search_child&) = delete;
  search_child& operator=(const search_child&) = delete;
  ~search_child();  // kills it

  // Becomes readable when there is news; negative once there can be none but its death.
  int channel() const { return channel_.get(); }
  // Never blocks. Call it several times a second, since it enforces the limits.
  std::optional<result> poll();

  double seconds() const { return seconds_; }
  const search_monitor& monitor() const { return *monitor_; }

 private:
  using clock = std::chrono::steady_clock;
  struct unmapper {
    void operator()(search_monitor* monitor) const;
  };

  void receive();
  void enforce_limits();
  result without_answer(int status) const;

  const search_job& job_;
  double stall_seconds_;
  std::unique_ptr<search_monitor, unmapper> monitor_;
  descriptor channel_;
  pid_t pid_ = 0;  // 0 once it has been waited for
  std::string received_;
  clock::time_point last_poll_ = clock::now();
  double seconds_ = 0;
  std::uint64_t runs_ = 0;
  double run_began_ = 0;
  std::optional<double> first_signalled_;
};

}  // namespace fencepost::detail
