// Threads, and what runs when a thread or the program ends.
#include <pthread.h>

#include "instrumented/system/call.hpp"
#include "runtime/real_threads.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Like a real one it looks like an aligned address, but it is the same in every run.
constexpr pthread_t handle_unit = 4096;

pthread_t handle_of(int thread) { return handle_unit * (thread + 1); }

int create_thread(pthread_t* handle, const pthread_attr_t* /*attributes*/, void* (*start)(void*),
                  void* argument) {
  writes(handle, sizeof *handle);
  *handle = handle_of(this_run().threads().start(start, argument, caller()));
  return 0;
}

int join_thread(pthread_t handle, void** returned) {
  const std::optional<void*> value =
      this_run().threads().join(static_cast<int>(handle / handle_unit) - 1, caller());
  if (!value) {
    this_execution().fail(failure_kind::misuse, "pthread_join of a thread that cannot be joined",
                          caller());
  }
  if (returned != nullptr) {
    writes(returned, sizeof *returned);
    *returned = *value;
  }
  return 0;
}

pthread_t own_handle() { return handle_of(this_run().current_thread()); }

int add_thread_destructor(void (*destroy)(void*), void* object) {
  const ordinary_heap scope;
  this_thread().destructors.push_back({destroy, object});
  return 0;
}

int add_exit_handler(void (*destroy)(void*), void* object) {
  this_run().threads().at_exit({destroy, object});
  return 0;
}

}  // namespace

FENCEPOST_HOOK(pthread_create, &create_thread, &create_real_thread);
FENCEPOST_REPLACE(pthread_join, &join_thread);
FENCEPOST_REPLACE(pthread_self, &own_handle);
FENCEPOST_REPLACE(pthread_detach, &succeed);
FENCEPOST_REPLACE(pthread_setname_np, &succeed);
FENCEPOST_REPLACE(pthread_setaffinity_np, &succeed);
FENCEPOST_REPLACE(sched_yield, &succeed);
FENCEPOST_REPLACE(__cxa_thread_atexit, &add_thread_destructor);
FENCEPOST_REPLACE(__cxa_atexit, &add_exit_handler);

}  // namespace fencepost::detail::instrumented
