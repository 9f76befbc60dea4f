// Threads, and what runs when a thread or the program ends.
#include "instrumented/system/threads.hpp"

#include <utility>

#include "instrumented/system/call.hpp"
#include "instrumented/threads/real_exit_handlers.hpp"
#include "runtime/real_threads.hpp"

namespace fencepost::detail::instrumented {
namespace {

int join_and_store(pthread_t handle, void** returned) {
  void* const value = join_thread(handle);
  if (returned != nullptr) {
    writes(returned, sizeof *returned);
    *returned = value;
  }
  return 0;
}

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

int number_of_thread(pthread_t handle) {
  const std::optional<int> number = this_run().threads().number_of(handle);
  if (!number) misuse("a thread's handle is used that names no thread of the model");
  return *number;
}

int create_thread(pthread_t* handle, const pthread_attr_t* attributes, void* (*start)(void*),
                  void* argument) {
  int detach_state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) {
    reads(attributes, sizeof *attributes);
    pthread_attr_getdetachstate(attributes, &detach_state);
  }
  writes(handle, sizeof *handle);
  thread_lifecycle& threads = this_run().threads();
  const int number = threads.start(start, argument, caller());
  *handle = threads.handle_of(number);
  if (detach_state == PTHREAD_CREATE_DETACHED) threads.detach(number);
  return 0;
}

void* join_thread(pthread_t handle) {
  const std::optional<void*> value = this_run().threads().join(number_of_thread(handle), caller());
  if (!value) misuse("pthread_join of a thread that cannot be joined");
  if (const void* object = std::exchange(this_thread().cleared_by_join, nullptr)) {
    writes(object, sizeof handle);
  }
  return *value;
}

int detach_thread(pthread_t handle) {
  if (!this_run().threads().detach(number_of_thread(handle))) {
    misuse("pthread_detach of a thread that has been joined or detached");
  }
  return 0;
}

pthread_t own_handle() { return this_run().threads().handle_of(this_execution().current_thread()); }

FENCEPOST_HOOK(pthread_create, &create_thread, &create_real_thread);
FENCEPOST_REPLACE(pthread_join, &join_and_store);
FENCEPOST_REPLACE(pthread_self, &own_handle);
FENCEPOST_REPLACE(pthread_detach, &detach_thread);
FENCEPOST_REPLACE(sched_yield, &succeed);
FENCEPOST_REPLACE(__cxa_thread_atexit, &add_thread_destructor);
FENCEPOST_HOOK(__cxa_atexit, &add_exit_handler, &add_real_exit_handler);

}  // namespace fencepost::detail::instrumented

// No hook, because it unwinds the model's stack.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
extern "C" [[gnu::weak]] void pthread_exit(void* value) {
  using namespace fencepost::detail;
  if (instrumented::is_in_model()) throw instrumented::thread_exit{value};
  platform::next_definition<void(void*)>("pthread_exit")(value);
  __builtin_unreachable();
}
