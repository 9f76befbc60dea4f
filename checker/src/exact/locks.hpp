// Mutexes and condition variables, built from an execution's updates, waits and choices.
//
// A mutex is a word that holds 1 while it is locked. A condition variable is a word with a bit for
// each thread that waits on it.
#pragma once

#include "exact/execution.hpp"

namespace fencepost::detail::exact {

void lock(execution& run, const void* mutex, place where);
// A weak one may fail spuriously.
bool try_lock(execution& run, const void* mutex, bool is_weak, place where);
void unlock(execution& run, const void* mutex, place where);

struct condition_wait {
  const void* condition;
  const void* mutex;
  bool timed;
  bool may_be_spurious;
  // Asked when it has just chosen to end spuriously.
  bool (*is_spurious_needless)(const void* mutex) = nullptr;
};

// Unlocks, waits and locks again. Returns whether it timed out.
bool wait_for_signal(execution& run, const condition_wait& wait, place where);
// Returns whether any thread was waiting.
bool signal(execution& run, const void* condition, bool all, place where);

}  // namespace fencepost::detail::exact
