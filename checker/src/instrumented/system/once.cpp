// What is initialised once: local statics, and pthread_once.
#include <pthread.h>

#include <cstdint>

#include "instrumented/system/call.hpp"
#include "instrumented/system/mutex.hpp"
#include "runtime/local_statics.hpp"

extern "C" {
int fencepost_begin_once(void* flag);
void fencepost_end_once(void* flag, bool done);
}

namespace fencepost::detail::instrumented {
namespace {

// A guard, or a once flag: its first byte is set when it is done, and its second stands for a
// mutex.
void* lock_of(void* flag) { return static_cast<std::byte*>(flag) + 1; }

bool is_done(void* flag) {
  return this_run()
             .atomics()
             .access({.address = flag,
                      .size = 1,
                      .kind = atomic_kind::load,
                      .operand = 0,
                      .order = std::memory_order_acquire,
                      .internal = true})
             .value != 0;
}

int begin_initialising(void* flag) {
  acquire_bare_lock(lock_of(flag));
  if (!is_done(flag)) return 1;
  release_bare_lock(lock_of(flag));
  return 0;
}

int begin_once(void* flag) { return is_done(flag) ? 0 : begin_initialising(flag); }

void end_initialising(void* flag, bool done) {
  if (done) {
    this_run().atomics().access({.address = flag,
                                 .size = 1,
                                 .kind = atomic_kind::store,
                                 .operand = 1,
                                 .order = std::memory_order_release,
                                 .internal = true});
  }
  release_bare_lock(lock_of(flag));
}

// A library's own statics are not reset between executions, so they are made outside the model.
int acquire_guard(std::int64_t* guard) {
  return in_runtime_library(guard) ? acquire_guard_outside_model(guard) : begin_initialising(guard);
}

void release_guard(void* guard) { end_initialising(guard, true); }
void abort_guard(void* guard) { end_initialising(guard, false); }

}  // namespace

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
  if (!instrumented::is_in_model() || instrumented::in_runtime_library(flag)) {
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
