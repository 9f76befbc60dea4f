// The threads of C11. glibc builds each of their types from the like one of POSIX.
#include <threads.h>

#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"
#include "instrumented/system/condition_variable.hpp"
#include "instrumented/system/keys.hpp"
#include "instrumented/system/mutex.hpp"
#include "instrumented/system/threads.hpp"

namespace fencepost::detail::instrumented {
namespace {

int c11_status(int error) {
  if (error == 0) return thrd_success;
  return error == EBUSY ? thrd_busy : error == ETIMEDOUT ? thrd_timedout : thrd_error;
}

// Its function returns an int, in the low half of the register that a pointer would have.
int c11_create(pthread_t* handle, void* (*start)(void*), void* argument) {
  return c11_status(create_thread(handle, nullptr, start, argument));
}

int c11_join(pthread_t handle, int* result) {
  const auto value = static_cast<int>(reinterpret_cast<std::intptr_t>(join_thread(handle)));
  if (result != nullptr) {
    writes(result, sizeof *result);
    *result = value;
  }
  return thrd_success;
}

int c11_equal(pthread_t one, pthread_t other) { return one == other ? 1 : 0; }

int c11_sleep(const timespec* span) {
  if (!is_valid(span)) return -2;
  pass_for(*span);
  return 0;
}

int c11_init_mutex(mtx_t* mutex, int type) {
  writes(mutex, sizeof *mutex);
  return mtx_init(mutex, type);
}

// Like C++'s, a try may fail for no reason.
template <locking How>
int c11_lock(pthread_mutex_t* mutex) {
  return c11_status(lock_mutex(mutex, How));
}

int c11_lock_until(pthread_mutex_t* mutex, const timespec* deadline) {
  return c11_status(lock_mutex(mutex, locking::tries) == 0 ? 0 : time_out_at(deadline));
}

int c11_unlock(pthread_mutex_t* mutex) { return c11_status(unlock_mutex(mutex)); }

int c11_init_condition(pthread_cond_t* condition) {
  return c11_status(init_condition(condition, nullptr));
}

int c11_wait_until(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  return c11_status(wait_on_condition(condition, mutex, deadline));
}

int c11_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return c11_wait_until(condition, mutex, nullptr);
}

template <bool All>
int c11_signal(pthread_cond_t* condition) {
  return c11_status(signal_condition(condition, All));
}

}  // namespace

// Those that return a POSIX call's status return 0, which is thrd_success, or never return.
FENCEPOST_REPLACE(thrd_create, &c11_create);
FENCEPOST_REPLACE(thrd_join, &c11_join);
FENCEPOST_REPLACE(thrd_detach, &detach_thread);
FENCEPOST_REPLACE(thrd_current, &own_handle);
FENCEPOST_REPLACE(thrd_equal, &c11_equal);
FENCEPOST_REPLACE(thrd_sleep, &c11_sleep);
FENCEPOST_REPLACE(thrd_yield, &succeed);
FENCEPOST_REPLACE(mtx_init, &c11_init_mutex);
FENCEPOST_REPLACE(mtx_destroy, &destroy_mutex);
FENCEPOST_REPLACE(mtx_lock, &c11_lock<locking::waits>);
FENCEPOST_REPLACE(mtx_trylock, &c11_lock<locking::tries_weakly>);
FENCEPOST_REPLACE(mtx_timedlock, &c11_lock_until);
FENCEPOST_REPLACE(mtx_unlock, &c11_unlock);
FENCEPOST_REPLACE(cnd_init, &c11_init_condition);
FENCEPOST_REPLACE(cnd_destroy, &destroy_condition);
FENCEPOST_REPLACE(cnd_wait, &c11_wait);
FENCEPOST_REPLACE(cnd_timedwait, &c11_wait_until);
FENCEPOST_REPLACE(cnd_signal, &c11_signal<false>);
FENCEPOST_REPLACE(cnd_broadcast, &c11_signal<true>);
FENCEPOST_HOOK(tss_create, &create_key, &create_key_outside_model);
FENCEPOST_REPLACE(tss_delete, &delete_key);
FENCEPOST_REPLACE(tss_get, &get_specific);
FENCEPOST_REPLACE(tss_set, &set_specific);

}  // namespace fencepost::detail::instrumented

// No hooks, because these go on to run the model's code.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" [[gnu::weak]] void call_once(once_flag* flag, void (*initialise)()) {
  pthread_once(&flag->__data, initialise);
}

extern "C" [[gnu::weak]] void thrd_exit(int result) {
  pthread_exit(reinterpret_cast<void*>(static_cast<std::intptr_t>(result)));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
