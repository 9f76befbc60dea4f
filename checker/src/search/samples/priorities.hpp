// Which of the threads that can go on does so, in a sample.
//
// With priorities this is PCT (Burckhardt et al., ASPLOS 2010): the thread with the highest runs,
// and at a few random change points it drops to the lowest. Without, each change point picks a
// thread uniformly. A thread that has changed nothing for a while also comes to a change point,
// since it may be in a loop that waits for another.
#pragma once

#include <array>
#include <cstdint>

#include "search/samples/style.hpp"

namespace fencepost::detail::exact {

class thread_priorities {
 public:
  thread_priorities(random_numbers& random, const sample_style& style)
      : random_(random), style_(style) {}

  // For a new style.
  void begin(thread_set threads);
  void add(thread_set spawned);

  // Before a step of the running thread: whether to call pick() first.
  bool is_preempted(int thread) {
    if (--gap_ == 0 || ++quiet_steps_ > style_.patience) change(thread);
    return must_pick_;
  }
  void note_change_of_value() { quiet_steps_ = 0; }
  void note_wake() { must_pick_ = must_pick_ || style_.has_priorities; }
  // `at_a_step` are those that have come to their next step, and so will not ask is_preempted().
  int pick(thread_set candidates, thread_set at_a_step);

 private:
  void change(int thread);
  void draw_gap();

  random_numbers& random_;
  const sample_style& style_;
  std::array<std::int64_t, thread_numbers> priorities_{};
  std::int64_t lowest_ = 0;
  std::uint32_t gap_ = 1;
  std::uint32_t quiet_steps_ = 0;
  int running_ = 0;
  bool must_pick_ = false;
};

}  // namespace fencepost::detail::exact
