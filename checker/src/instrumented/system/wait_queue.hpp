// A kernel object's lock, and the threads that sleep on it. One kernel word has both.
//
// Whatever a call does between lock() and unlock() is one step to every other call on that object,
// so it may keep the rest of its state in a per_run.
#pragma once

#include "support/thread_set.hpp"

namespace fencepost::detail::instrumented {

class wait_queue {
 public:
  explicit wait_queue(const void* word) : word_(word) {}

  // Returns the threads that are asleep.
  thread_set lock() const;
  // Leaves only these asleep.
  void unlock(thread_set asleep) const;
  // Unlocks with the running thread asleep too, and returns once another call has woken it.
  void sleep(thread_set asleep, bool may_time_out) const;

 private:
  const void* word_;
};

}  // namespace fencepost::detail::instrumented
