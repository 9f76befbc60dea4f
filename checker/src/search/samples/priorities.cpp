#include "search/samples/priorities.hpp"

namespace fencepost::detail::exact {

void thread_priorities::begin(thread_set threads) {
  lowest_ = 0;
  quiet_steps_ = 0;
  running_ = 0;
  add(threads);
  draw_gap();
}

void thread_priorities::add(thread_set spawned) {
  for (const int thread : each_thread(spawned)) {
    priorities_[thread] = static_cast<std::int64_t>(random_.next() >> 1);
  }
  must_pick_ = true;
}

// Some gaps are short whatever the style, for a bug that needs two preemptions close together.
void thread_priorities::draw_gap() {
  const bool is_short = style_.mean_gap > 2 && random_.one_in(4);
  gap_ = 1 + random_.below(is_short ? 4 : 2 * style_.mean_gap - 1);
}

void thread_priorities::change(int thread) {
  priorities_[thread] = --lowest_;
  quiet_steps_ = 0;
  must_pick_ = true;
  draw_gap();
}

int thread_priorities::pick(thread_set candidates, thread_set at_a_step) {
  if (!must_pick_ && (candidates & thread_bit(running_)) != 0) return running_;
  must_pick_ = false;
  int picked = style_.has_priorities ? *each_thread(candidates) : random_.one_of(candidates);
  for (const int thread : each_thread(style_.has_priorities ? candidates : 0)) {
    if (priorities_[thread] > priorities_[picked]) picked = thread;
  }
  if (picked != running_) quiet_steps_ = 0;
  // A thread's first step follows its first code at once, as it does in a replay.
  if ((at_a_step & thread_bit(picked)) == 0) ++gap_;
  return running_ = picked;
}

}  // namespace fencepost::detail::exact
