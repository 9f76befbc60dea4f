// Mutexes and spin locks.
#include "instrumented/system/mutex.hpp"

#include <pthread.h>

#include <map>

#include "exact/locks.hpp"
#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

struct recursive_hold {
  int holder;
  int depth;
};

constinit per_run<std::map<const void*, recursive_hold>> recursive_holds;

bool is_recursive(const void* mutex) {
  return (static_cast<const pthread_mutex_t*>(mutex)->__data.__kind & 3) == PTHREAD_MUTEX_RECURSIVE;
}

recursive_hold* own_hold_of(const void* mutex) {
  const auto hold = recursive_holds->find(mutex);
  const bool own =
      hold != recursive_holds->end() && hold->second.holder == this_execution().current_thread();
  return own ? &hold->second : nullptr;
}

template <bool Trying>
int lock_spin(void* lock) {
  return acquire_mutex(lock, Trying) ? 0 : EBUSY;
}

int unlock_spin(void* lock) {
  release_mutex(lock);
  return 0;
}

template <bool Trying>
int lock_mutex(void* mutex) {
  if (!is_recursive(mutex)) return lock_spin<Trying>(mutex);
  if (recursive_hold* hold = own_hold_of(mutex)) {
    ++hold->depth;
    return 0;
  }
  if (!acquire_mutex(mutex, Trying)) return EBUSY;
  const ordinary_heap scope;
  (*recursive_holds)[mutex] = {this_execution().current_thread(), 1};
  return 0;
}

int unlock_mutex(void* mutex) {
  if (recursive_hold* hold = is_recursive(mutex) ? own_hold_of(mutex) : nullptr) {
    if (--hold->depth != 0) return 0;
    const ordinary_heap scope;
    recursive_holds->erase(mutex);
  }
  return unlock_spin(mutex);
}

}  // namespace

bool acquire_mutex(const void* mutex, bool trying) {
  watch_for_loop_on(mutex);
  if (!trying) exact::lock(this_execution(), mutex, caller());
  const bool taken = !trying || exact::try_lock(this_execution(), mutex, caller());
  this_run().memory().operation(mutex, 1, true, this_thread().entry().return_address());
  if (taken) this_thread().loops.lock_count_changed(1);
  return taken;
}

void release_mutex(const void* mutex) {
  exact::unlock(this_execution(), mutex, caller());
  this_run().memory().operation(mutex, 1, true, this_thread().entry().return_address());
  this_thread().loops.lock_count_changed(-1);
}

FENCEPOST_REPLACE(pthread_mutex_lock, &lock_mutex<false>);
FENCEPOST_REPLACE(pthread_mutex_trylock, &lock_mutex<true>);
FENCEPOST_REPLACE(pthread_mutex_timedlock, &try_until<&lock_mutex<true>>);
FENCEPOST_REPLACE(pthread_mutex_clocklock, &on_any_clock<&try_until<&lock_mutex<true>>>);
FENCEPOST_REPLACE(pthread_mutex_unlock, &unlock_mutex);
FENCEPOST_REPLACE(pthread_spin_lock, &lock_spin<false>);
FENCEPOST_REPLACE(pthread_spin_trylock, &lock_spin<true>);
FENCEPOST_REPLACE(pthread_spin_unlock, &unlock_spin);

}  // namespace fencepost::detail::instrumented
