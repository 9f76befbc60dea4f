// One search in a child process, as its parent sees it.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "process/batch.hpp"
#include "process/claims.hpp"
#include "process/descriptor.hpp"
#include "process/shared.hpp"

namespace fencepost::detail {

class search_child {
 public:
  // With `claims`, the job must have a share, and the child searches the parts of it that it wins.
  search_child(search_job job, double stall_seconds, part_claims* claims);
  search_child(const search_child&) = delete;
  search_child& operator=(const search_child&) = delete;
  ~search_child();  // kills it

  // Becomes readable when there is news; negative once there can be none but its death.
  int channel() const { return channel_.get(); }
  // Never blocks. Call it several times a second, since it enforces the limits.
  std::optional<result> poll();

  const worker_status& status() const { return *status_; }
  // Whether it had to be signalled, or died without an answer.
  bool was_interrupted() const { return first_signalled_ || lost_; }

 private:
  using clock = std::chrono::steady_clock;

  void receive();
  void enforce_limits();
  void limit_report();
  result without_answer(int status) const;

  search_job job_;
  double stall_seconds_;
  shared_with_children<worker_status> status_;
  descriptor channel_;
  pid_t pid_ = 0;  // 0 once it has been waited for
  std::string received_;
  clock::time_point last_poll_ = clock::now();
  double seconds_ = 0;
  std::uint64_t runs_ = 0;
  double run_began_ = 0;
  double longest_run_ = 0;
  std::optional<double> first_signalled_;
  std::optional<double> report_began_;
  bool lost_ = false;
};

}  // namespace fencepost::detail
