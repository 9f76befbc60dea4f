// Condition variables.
#include "exact/locks.hpp"
#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"

namespace fencepost::detail::instrumented {
namespace {

bool wait_on_condition(const void* condition, const void* mutex, bool timed) {
  this_thread().loops.changed();
  return this_run().wait_for_signal(condition, mutex, timed, caller());
}

int wait_on(const void* condition, const void* mutex) {
  wait_on_condition(condition, mutex, false);
  return 0;
}

int wait_until(const void* condition, const void* mutex, const timespec* deadline) {
  if (!wait_on_condition(condition, mutex, true)) return 0;
  pass_until(*deadline);
  return ETIMEDOUT;
}

int wait_on_clock(const void* condition, const void* mutex, clockid_t /*clock*/,
                  const timespec* deadline) {
  return wait_until(condition, mutex, deadline);
}

template <bool All>
int signal_waiters(const void* condition) {
  if (exact::signal(this_execution(), condition, All, caller())) this_thread().loops.changed();
  this_run().memory().operation(condition, 1, true, this_thread().entry().return_address());
  return 0;
}

}  // namespace

FENCEPOST_REPLACE(pthread_cond_destroy, &succeed);
FENCEPOST_REPLACE(pthread_cond_wait, &wait_on);
FENCEPOST_REPLACE(pthread_cond_timedwait, &wait_until);
FENCEPOST_REPLACE(pthread_cond_clockwait, &wait_on_clock);
FENCEPOST_REPLACE(pthread_cond_signal, &signal_waiters<false>);
FENCEPOST_REPLACE(pthread_cond_broadcast, &signal_waiters<true>);

}  // namespace fencepost::detail::instrumented
