// Stands in for the C library's ways of ending a process, so that in a model each is a crash with a
// trace. No handler would hear of _exit, and none would be told what an assert asserted.
#include <unistd.h>

#include <array>
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "platform/c_library.hpp"
#include "platform/process.hpp"
#include "process/guard.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail {
namespace {

void crash_if_in_model(const char* function, int status, void* caller) {
  model_run* const run = running_model();
  if (run == nullptr) return;
  if (exit_in_model != nullptr) {
    exit_in_model(status, std::string_view(function) == "exit",
                  reinterpret_cast<std::uintptr_t>(caller));
  }
  std::array<char, 64> summary{};
  std::snprintf(summary.data(), summary.size(), "%s(%d) was called", function, status);
  run->fail(failure_kind::crash, summary.data(),
            {nullptr, reinterpret_cast<std::uintptr_t>(caller)});
}

template <class... Arguments>
[[noreturn]] void call_c_library(const char* function, Arguments... arguments) {
  platform::next_definition<void(Arguments...)>(function)(arguments...);
  std::abort();
}

}  // namespace

// Calling this is also what draws the file out of the static library.
void leave_process(int status) { platform::exit_at_once(status); }

}  // namespace fencepost::detail

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): the C library chose these names.
extern "C" {

void exit(int status) noexcept {
  fencepost::detail::crash_if_in_model("exit", status, __builtin_return_address(0));
  fencepost::detail::call_c_library("exit", status);
}

void quick_exit(int status) noexcept {
  fencepost::detail::crash_if_in_model("quick_exit", status, __builtin_return_address(0));
  fencepost::detail::call_c_library("quick_exit", status);
}

void _Exit(int status) noexcept {
  fencepost::detail::crash_if_in_model("_Exit", status, __builtin_return_address(0));
  fencepost::detail::leave_process(status);
}

void _exit(int status) {
  fencepost::detail::crash_if_in_model("_exit", status, __builtin_return_address(0));
  fencepost::detail::leave_process(status);
}

void __assert_fail(const char* condition, const char* file, unsigned line,
                   const char* function) noexcept {
  if (auto* const run = fencepost::detail::running_model()) {
    static std::array<char, 2048> summary;
    std::snprintf(summary.data(), summary.size(), "assertion failed: %s", condition);
    run->fail(fencepost::failure_kind::crash, summary.data(), {file, line});
  }
  fencepost::detail::call_c_library("__assert_fail", condition, file, line, function);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-*)
