// Stubs that stand in front of a library's functions, whatever their parameters.
//
// While the hooks are on (see hook_entry.hpp), a stub first calls its observer on the second stack,
// unless the checker's own code called it. Then it jumps to the function with the caller's
// arguments and return address.
#pragma once

#include <array>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "platform/hook_entry.hpp"

namespace fencepost::detail::platform {

// The arguments of a call that a stub has interrupted.
class call_arguments {
 public:
  // Counts only integers and pointers, of which the first six can be had.
  std::uintptr_t operator[](std::size_t index) const { return integers_[index]; }

  template <class T = char>
  T* pointer(std::size_t index) const {
    return reinterpret_cast<T*>(integers_[index]);
  }

  // Does what va_start would in a function that has `named` integers and pointers before its dots.
  void start_list(std::va_list list, std::size_t named) const;

  // The call then returns a null pointer, and never reaches the function.
  void return_null_instead() const;

 private:
  // The stub fills these in. The first two are laid out as a va_list expects them.
  std::array<std::uintptr_t, 6> integers_;
  [[maybe_unused]] std::array<std::array<std::byte, 16>, 8> floats_;
  [[maybe_unused]] std::uintptr_t float_count_;
  mutable const std::uintptr_t* function_;
  entry_frame entry_;
};

using call_observer = void (*)(const call_arguments& arguments, const void* context);

// The stub's address. It lasts as long as the process. Throws std::system_error if none is left.
std::uintptr_t make_import_stub(std::uintptr_t function, call_observer observer,
                                const void* context);

}  // namespace fencepost::detail::platform
