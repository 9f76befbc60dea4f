// Threads, their keys and exit handlers, and what is initialised once.
#include <pthread.h>

#include <cerrno>
#include <cstdint>

#include "instrumented/run.hpp"
#include "runtime/local_statics.hpp"

extern "C" {
int fencepost_begin_once(void* flag);
void fencepost_end_once(void* flag, bool done);
}

namespace fencepost::detail::instrumented {
namespace {

// Like a real one it looks like an aligned address, but it is the same in every run.
constexpr pthread_t handle_unit = 4096;

pthread_t handle_of(int thread) { return handle_unit * (thread + 1); }

int create_thread(pthread_t* handle, const pthread_attr_t* /*attributes*/, void* (*start)(void*),
                  void* argument) {
  this_run().plain_access(handle, sizeof *handle, memory_access::writes);
  *handle = handle_of(this_run().start_thread(start, argument));
  return 0;
}

int join_thread(pthread_t handle, void** returned) {
  void* const value = this_run().join_thread(static_cast<int>(handle / handle_unit) - 1);
  if (returned != nullptr) {
    this_run().plain_access(returned, sizeof value, memory_access::writes);
    *returned = value;
  }
  return 0;
}

pthread_t own_handle() { return handle_of(this_run().current_thread()); }

int succeed() { return 0; }

int add_thread_destructor(void (*destroy)(void*), void* object) {
  this_run().at_thread_exit({destroy, object});
  return 0;
}

int add_exit_handler(void (*destroy)(void*), void* object) {
  this_run().at_exit({destroy, object});
  return 0;
}

int create_key(pthread_key_t* key, void (*destroy)(void*)) {
  this_run().plain_access(key, sizeof *key, memory_access::writes);
  *key = static_cast<pthread_key_t>(this_run().create_key(destroy));
  return 0;
}

void* get_specific(pthread_key_t key) { return this_run().value_of_key(key); }

int set_specific(pthread_key_t key, void* value) {
  this_run().value_of_key(key) = value;
  return 0;
}

// A guard, or a once flag: its first byte is set when it is done, and its second stands for a
// mutex.
void* lock_of(void* flag) { return static_cast<std::byte*>(flag) + 1; }

bool is_done(void* flag) {
  return this_run()
             .atomic_access({.address = flag,
                             .size = 1,
                             .kind = atomic_kind::load,
                             .operand = 0,
                             .order = std::memory_order_acquire,
                             .internal = true})
             .value != 0;
}

int begin_initialising(void* flag) {
  this_run().acquire_mutex(lock_of(flag), false, false);
  if (!is_done(flag)) return 1;
  this_run().release_mutex(lock_of(flag), false);
  return 0;
}

int begin_once(void* flag) { return is_done(flag) ? 0 : begin_initialising(flag); }

void end_initialising(void* flag, bool done) {
  if (done) {
    this_run().atomic_access({.address = flag,
                              .size = 1,
                              .kind = atomic_kind::store,
                              .operand = 1,
                              .order = std::memory_order_release,
                              .internal = true});
  }
  this_run().release_mutex(lock_of(flag), false);
}

// A library's own statics are not reset between executions, so they are made outside the model.
int acquire_guard(std::int64_t* guard) {
  return in_runtime_library(guard) ? acquire_guard_outside_model(guard) : begin_initialising(guard);
}

void release_guard(void* guard) { end_initialising(guard, true); }
void abort_guard(void* guard) { end_initialising(guard, false); }

}  // namespace

FENCEPOST_REPLACE(pthread_create, &create_thread);
FENCEPOST_REPLACE(pthread_join, &join_thread);
FENCEPOST_REPLACE(pthread_self, &own_handle);
FENCEPOST_REPLACE(pthread_detach, &succeed);
FENCEPOST_REPLACE(pthread_setname_np, &succeed);
FENCEPOST_REPLACE(pthread_setaffinity_np, &succeed);
FENCEPOST_REPLACE(sched_yield, &succeed);
FENCEPOST_REPLACE(__cxa_thread_atexit, &add_thread_destructor);
FENCEPOST_REPLACE(__cxa_atexit, &add_exit_handler);
FENCEPOST_REPLACE(pthread_key_create, &create_key);
FENCEPOST_REPLACE(pthread_key_delete, &succeed);
FENCEPOST_REPLACE(pthread_getspecific, &get_specific);
FENCEPOST_REPLACE(pthread_setspecific, &set_specific);
FENCEPOST_HOOK(__cxa_guard_acquire, &acquire_guard, &acquire_guard_outside_model);
FENCEPOST_HOOK(__cxa_guard_release, &release_guard, &release_guard_outside_model);
FENCEPOST_HOOK(__cxa_guard_abort, &abort_guard, &abort_guard_outside_model);
FENCEPOST_HOOK(fencepost_begin_once, &begin_once, &succeed);
FENCEPOST_HOOK(fencepost_end_once, &end_initialising, &succeed);

}  // namespace fencepost::detail::instrumented

// No hook, because the function that it calls must run on the model's stack.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" int pthread_once(pthread_once_t* flag, void (*initialise)()) {
  using namespace fencepost::detail;
  if (model_memory::entered == nullptr || fencepost_second_stack == nullptr ||
      instrumented::in_runtime_library(flag)) {
    const ordinary_heap scope;
    return platform::next_definition<decltype(pthread_once)>("pthread_once")(flag, initialise);
  }
  if (fencepost_begin_once(flag) == 0) return 0;
  try {
    initialise();
  } catch (...) {
    fencepost_end_once(flag, false);
    throw;
  }
  fencepost_end_once(flag, true);
  return 0;
}
