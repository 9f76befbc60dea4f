// What a primitive does when a precondition is broken, or when memory runs out in a call that has
// no way to say so.
//
// With exceptions, it throws the standard exception that its header names. In code compiled with
// -fno-exceptions, it calls the failure handler with that exception's message, and aborts if the
// handler returns. The default handler prints the message. Compile a whole program one way.
#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <stdexcept>
#include <string>

namespace fencepost {

using failure_handler = void (*)(const char* message);

namespace detail {

inline void print_failure(const char* message) { std::fprintf(stderr, "fencepost: %s\n", message); }

inline constinit std::atomic<failure_handler> installed_failure_handler{print_failure};

template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void fail_with(const Exception& error) {
#ifdef __cpp_exceptions
  throw error;
#else
  installed_failure_handler.load()(error.what());
  std::abort();
#endif
}

template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const std::string& message) {
  fail_with(Exception(message));
}

[[noreturn]] inline void fail_for_memory() { fail_with(std::bad_alloc()); }

}  // namespace detail

// Returns the handler that it replaces. Null restores the default. Any thread may call it.
inline failure_handler set_failure_handler(failure_handler handler) noexcept {
  return detail::installed_failure_handler.exchange(handler != nullptr ? handler
                                                                       : detail::print_failure);
}

}  // namespace fencepost
