// Two things that a model written on the seam may reach, and that must not run as they are.
#include <pthread.h>

#include <cstdint>
#include <utility>

#include "platform/c_library.hpp"
#include "runtime/local_statics.hpp"
#include "runtime/model_run.hpp"
#include "runtime/real_threads.hpp"

namespace fencepost::detail {
namespace {

struct suspended_model {
  const void* guard;
  runtime* run;
  model_memory::arena* arena;
};

constinit thread_local suspended_model suspended{};

void resume_after(const void* guard) {
  if (suspended.guard != guard) return;
  active = suspended.run;
  model_memory::enter(suspended.arena);
  suspended = {};
}

// A run that checks all memory models the call, and starts real threads only for its own use.
void refuse_real_thread(const void* caller) {
  model_run* const run = running_model();
  if (run == nullptr || run->checks_all_memory()) return;
  run->fail(failure_kind::misuse,
            "the model started a real thread, which the checker cannot see; use "
            "fencepost::parallel",
            {nullptr, reinterpret_cast<std::uintptr_t>(caller)});
}

int create_thread_in_library(pthread_t* thread, const pthread_attr_t* attributes,
                             void* (*start)(void*), void* argument) {
  return platform::next_definition<decltype(pthread_create)>("pthread_create")(thread, attributes,
                                                                               start, argument);
}

}  // namespace

int create_real_thread(pthread_t* thread, const pthread_attr_t* attributes, void* (*start)(void*),
                       void* argument) noexcept {
  if (before_real_thread != nullptr) before_real_thread();
  refuse_real_thread(__builtin_return_address(0));
  return create_thread_in_library(thread, attributes, start, argument);
}

int acquire_guard_outside_model(std::int64_t* guard) {
  const int first = platform::next_definition<int(std::int64_t*)>("__cxa_guard_acquire")(guard);
  if (first != 0 && active != nullptr && suspended.guard == nullptr) {
    suspended = {guard, std::exchange(active, nullptr), model_memory::enter(nullptr)};
  }
  return first;
}

void release_guard_outside_model(std::int64_t* guard) noexcept {
  platform::next_definition<void(std::int64_t*)>("__cxa_guard_release")(guard);
  resume_after(guard);
}

void abort_guard_outside_model(std::int64_t* guard) noexcept {
  platform::next_definition<void(std::int64_t*)>("__cxa_guard_abort")(guard);
  resume_after(guard);
}

}  // namespace fencepost::detail

// Weak, so that the instrumented front end, which models both, can replace them.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" {

[[gnu::weak]] int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                 void* (*start)(void*), void* argument) noexcept {
  fencepost::detail::refuse_real_thread(__builtin_return_address(0));
  return fencepost::detail::create_thread_in_library(thread, attributes, start, argument);
}

[[gnu::weak]] int __cxa_guard_acquire(std::int64_t* guard) {
  return fencepost::detail::acquire_guard_outside_model(guard);
}

[[gnu::weak]] void __cxa_guard_release(std::int64_t* guard) noexcept {
  fencepost::detail::release_guard_outside_model(guard);
}

[[gnu::weak]] void __cxa_guard_abort(std::int64_t* guard) noexcept {
  fencepost::detail::abort_guard_outside_model(guard);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

namespace fencepost::detail {

// Referenced by explore(), so that the linker takes this file from the archive.
void link_interception() {}

}  // namespace fencepost::detail
