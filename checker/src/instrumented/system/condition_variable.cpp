#include "instrumented/system/condition_variable.hpp"

#include <array>

#include "exact/locks.hpp"
#include "instrumented/reductions/retries.hpp"
#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/system/holds.hpp"
#include "instrumented/system/mutex.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

void uses_condition(const pthread_cond_t* condition) {
  uses_object(condition);
  require_alive(condition, "condition variable");
}

// By thread, of its latest wait.
struct condition_use {
  const void* condition;
  const void* mutex;
};
constinit per_run<std::array<condition_use, thread_numbers>> condition_uses;

void require_same_mutex(const void* condition, const void* mutex) {
  exact::execution& run = this_execution();
  (*condition_uses)[run.current_thread()] = {condition, mutex};
  if (run.is_replaying()) return;
  for (const int waiter : each_thread(run.latest_value(condition, value_kind::condition))) {
    const condition_use& other = (*condition_uses)[waiter];
    if (other.condition == condition && other.mutex != mutex) {
      misuse("threads wait on one condition variable with different mutexes");
    }
  }
}

int wait_on(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_on_condition(condition, mutex, nullptr);
}

int wait_on_clock(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t /*clock*/,
                  const timespec* deadline) {
  return wait_on_condition(condition, mutex, deadline);
}

template <bool All>
int signal_waiters(pthread_cond_t* condition) {
  return signal_condition(condition, All);
}

}  // namespace

int wait_on_condition(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  uses_condition(condition);
  uses_object(mutex);
  if (deadline != nullptr && !is_valid(deadline)) return EINVAL;
  const hold* const held = own_hold_of(mutex);
  if (held == nullptr && reports_errors(mutex)) return EPERM;
  require_same_mutex(condition, mutex);
  this_run().facts().note_use_of_mutex(false);
  note_visit({reinterpret_cast<std::uintptr_t>(condition)});
  // A wait undoes only one of a recursive mutex's locks, so the mutex may stay held.
  const bool stays_held = held != nullptr && held->depth > 1;
  const void* const released = stays_held ? kernel_word_of(mutex) : mutex;
  if (stays_held) exact::lock(this_execution(), released, caller());
  // Its hold stands meanwhile, since a mutex may not be destroyed while a wait is to lock it again.
  const bool is_timed = deadline != nullptr;
  const bool timed_out = exact::wait_for_signal(
      this_execution(),
      {condition, released, is_timed, this_run().context().model.spurious != 0,
       is_timed ? nullptr : is_spurious_wake_needless},
      caller());
  if (stays_held) exact::unlock(this_execution(), released, caller());
  this_thread().loops.changed();
  if (!timed_out) {
    // This visit is only for a later wait to look back at, and is never a turn of a spin loop.
    note_visit({});
    note_locked(released);
  }
  return timed_out ? time_out_at(deadline) : 0;
}

int signal_condition(pthread_cond_t* condition, bool all) {
  uses_condition(condition);
  if (exact::signal(this_execution(), condition, all, caller())) this_thread().loops.changed();
  return 0;
}

int init_condition(pthread_cond_t* condition, const pthread_condattr_t* attributes) {
  writes(condition, sizeof *condition);
  return pthread_cond_init(condition, attributes);
}

int destroy_condition(pthread_cond_t* condition) {
  uses_condition(condition);
  writes(condition, sizeof *condition);
  exact::execution& run = this_execution();
  if (!run.is_replaying() && run.latest_value(condition, value_kind::condition) != 0) {
    run.fail_and_go_on(failure_kind::use_after_destroy,
                       "a condition variable is destroyed while a thread waits on it", caller());
  }
  mark_destroyed(condition);
  return 0;
}

FENCEPOST_REPLACE(pthread_cond_init, &init_condition);
FENCEPOST_REPLACE(pthread_cond_destroy, &destroy_condition);
FENCEPOST_REPLACE(pthread_cond_wait, &wait_on);
FENCEPOST_REPLACE(pthread_cond_timedwait, &wait_on_condition);
FENCEPOST_REPLACE(pthread_cond_clockwait, &wait_on_clock);
FENCEPOST_REPLACE(pthread_cond_signal, &signal_waiters<false>);
FENCEPOST_REPLACE(pthread_cond_broadcast, &signal_waiters<true>);

}  // namespace fencepost::detail::instrumented
