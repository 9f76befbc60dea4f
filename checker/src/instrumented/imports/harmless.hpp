// Which functions of the system's libraries a model may call for real, and what each does to the
// caller's memory.
//
// A function is harmless if it cannot block, changes nothing outside the process but its output,
// and keeps no state that a later call could show. Its effect runs just before it, and tells
// reads() and writes() of what it is about to do.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "platform/import_stubs.hpp"

namespace fencepost::detail::instrumented {

struct library_call {
  const platform::call_arguments& arguments;
  std::string_view name;  // a null character follows it

  std::size_t size(std::size_t index) const { return arguments[index]; }
  int number(std::size_t index) const { return static_cast<int>(arguments[index]); }
  template <class T = char>
  T* pointer(std::size_t index) const {
    return arguments.pointer<T>(index);
  }
};

using call_effect = void (*)(const library_call& call);

inline constexpr call_effect no_effect = nullptr;
[[noreturn]] void refuse_call(const library_call& call);

// For a call that goes on with another fiber of the program's own, which runs on the same thread.
void switch_context(const library_call& call);

// For signals, options and other settings of the process. Nothing if the function is none of those.
std::optional<call_effect> effect_on_process(std::string_view name);

// These give refuse_call for a function that is not harmless.
call_effect effect_in_c_runtime(std::string_view name, std::string_view version);
call_effect effect_in_cxx_runtime(std::string_view name);

// C functions with a state that libstdc++ puts back, or that it gives only memory of its own.
bool is_harmless_in_cxx_runtime(std::string_view name);

}  // namespace fencepost::detail::instrumented
