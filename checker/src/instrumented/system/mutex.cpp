// Mutexes and spin locks.
#include "instrumented/system/mutex.hpp"

#include "exact/locks.hpp"
#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/system/holds.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

int type_of_mutex(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

void uses_mutex(const pthread_mutex_t* mutex) {
  constexpr int robust = 16;
  uses_object(mutex);
  require_alive(&mutex->__data.__kind, "mutex");
  if ((mutex->__data.__kind & robust) != 0) refuse("a robust mutex");
}

int init_mutex(pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) {
  writes(mutex, sizeof *mutex);
  require_no_holds_within(mutex, sizeof *mutex, caller());
  return pthread_mutex_init(mutex, attributes);
}

int lock_waiting(pthread_mutex_t* mutex) { return lock_mutex(mutex, locking::waits); }

// C++ lets try_lock fail for no reason, and POSIX does not.
int lock_trying(pthread_mutex_t* mutex) {
  return lock_mutex(mutex, is_called_by_library() ? locking::tries_weakly : locking::tries);
}

int lock_until(pthread_mutex_t* mutex, const timespec* deadline) {
  uses_mutex(mutex);
  if (type_of_mutex(mutex) == PTHREAD_MUTEX_ERRORCHECK && own_hold_of(mutex) != nullptr)
    return EDEADLK;
  return lock_trying(mutex) == 0 ? 0 : time_out_at(deadline);
}

// glibc for x86-64 takes 1 to mean free, and any other value to mean held.
constexpr int initialised_spin_lock = 1;

void uses_spin_lock(const int* lock) {
  uses_object(lock);
  require_alive(lock, "spin lock");
  if (*lock != initialised_spin_lock) {
    this_execution().fail(failure_kind::uninitialised,
                          "a thread uses a spin lock that was never initialised", caller());
  }
}

int init_spin_lock(int* lock) {
  writes(lock, sizeof *lock);
  require_no_holds_within(lock, sizeof *lock, caller());
  *lock = initialised_spin_lock;
  return 0;
}

int destroy_spin_lock(int* lock) {
  uses_spin_lock(lock);
  init_spin_lock(lock);
  mark_destroyed(lock);
  return 0;
}

template <locking How>
int lock_spin(int* lock) {
  uses_spin_lock(lock);
  return acquire_bare_lock(lock, How) ? 0 : EBUSY;
}

int unlock_spin(int* lock) {
  uses_spin_lock(lock);
  release_bare_lock(lock);
  return 0;
}

}  // namespace

bool acquire_bare_lock(const void* lock, locking how) {
  watch_for_loop_on(lock);
  if (how != locking::waits) this_run().facts().note_use_of_mutex(true);
  if (how == locking::waits) {
    exact::lock(this_execution(), lock, caller());
    note_locked(lock);
  } else if (!exact::try_lock(this_execution(), lock, how == locking::tries_weakly, caller())) {
    return false;
  }
  add_hold(lock);
  return true;
}

void release_bare_lock(const void* lock) {
  // Whoever locks it next may destroy it at once.
  if (own_hold_of(lock) != nullptr) drop_hold(lock);
  exact::unlock(this_execution(), lock, caller());
}

bool reports_errors(const pthread_mutex_t* mutex) {
  const int type = type_of_mutex(mutex);
  return type == PTHREAD_MUTEX_RECURSIVE || type == PTHREAD_MUTEX_ERRORCHECK;
}

int lock_mutex(pthread_mutex_t* mutex, locking how) {
  uses_mutex(mutex);
  if (reports_errors(mutex) && own_hold_of(mutex) != nullptr) {
    if (type_of_mutex(mutex) == PTHREAD_MUTEX_ERRORCHECK)
      return how == locking::waits ? EDEADLK : EBUSY;
    add_hold(mutex);
    return 0;
  }
  if (how == locking::tries_weakly && own_hold_of(mutex) != nullptr)
    misuse("a thread tries to lock a mutex that it already holds");
  return acquire_bare_lock(mutex, how) ? 0 : EBUSY;
}

int unlock_mutex(pthread_mutex_t* mutex) {
  uses_mutex(mutex);
  const hold* const held = own_hold_of(mutex);
  // C++ has no way to return the error, and leaves such an unlock undefined.
  if (held == nullptr && reports_errors(mutex) && !is_called_by_library()) return EPERM;
  if (held != nullptr && held->depth > 1) {
    drop_hold(mutex);
  } else {
    release_bare_lock(mutex);
  }
  return 0;
}

int destroy_mutex(pthread_mutex_t* mutex) {
  uses_mutex(mutex);
  writes(mutex, sizeof *mutex);
  require_no_holds_within(mutex, sizeof *mutex, caller());
  mark_destroyed(&mutex->__data.__kind);
  return 0;
}

FENCEPOST_REPLACE(pthread_mutex_init, &init_mutex);
FENCEPOST_REPLACE(pthread_mutex_destroy, &destroy_mutex);
FENCEPOST_REPLACE(pthread_mutex_lock, &lock_waiting);
FENCEPOST_REPLACE(pthread_mutex_trylock, &lock_trying);
FENCEPOST_REPLACE(pthread_mutex_timedlock, &lock_until);
FENCEPOST_REPLACE(pthread_mutex_clocklock, (&on_any_clock<pthread_mutex_t, &lock_until>));
FENCEPOST_REPLACE(pthread_mutex_unlock, &unlock_mutex);
FENCEPOST_REPLACE(pthread_spin_init, &init_spin_lock);
FENCEPOST_REPLACE(pthread_spin_destroy, &destroy_spin_lock);
FENCEPOST_REPLACE(pthread_spin_lock, &lock_spin<locking::waits>);
FENCEPOST_REPLACE(pthread_spin_trylock, &lock_spin<locking::tries>);
FENCEPOST_REPLACE(pthread_spin_unlock, &unlock_spin);

}  // namespace fencepost::detail::instrumented
