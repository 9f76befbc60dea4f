// Runs an execution again with its threads in each other's parts, for as long as they play them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "graph/graph.hpp"
#include "search/script.hpp"

namespace fencepost::detail::exact {

// The thread that plays each thread's part.
using casting = std::array<int, thread_numbers>;

// An address in the thread's own stack, storage or heap is no part of what it does.
const void* shared_address_of(const event& access);

class mirror final : public script {
 public:
  // The steps are in the order in which they ran.
  void begin(std::span<const event* const> steps, const casting& parts);
  bool has_played_all() const { return !has_departed_ && played_ == steps_.size(); }

  graph& built() override { return scratch_; }
  bool announce(const announcement& /*next*/) override { return true; }
  void add_access(event& access) override;
  void add_choice(event& choice) override;
  void note_faults(thread_set /*faulted*/) override {}
  bool decide(event& added) override;
  thread_set next_threads(thread_set runnable, thread_set waiting) const override;
  bool has_steps_for(int thread) const override { return steps_left_[thread] != 0; }
  thread_set children(int /*thread*/) const override { return 0; }
  bool reduces() const override { return true; }

 private:
  event* image_of(const event& write, location& at) const;

  graph scratch_;
  std::vector<const event*> steps_;
  casting parts_{};
  std::array<std::size_t, thread_numbers> steps_left_{};
  std::vector<event*> images_;  // by the stamp of the original
  std::size_t played_ = 0;
  bool has_departed_ = false;
};

}  // namespace fencepost::detail::exact
