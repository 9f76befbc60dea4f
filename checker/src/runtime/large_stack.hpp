// Reading debug information recurses deeply, and the caller may be on a model's small stack.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "platform/fiber.hpp"

namespace fencepost::detail {

inline std::array<std::byte, std::size_t{1} << 20> large_stack;

template <class Function>
void on_large_stack(Function function) {
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (here - reinterpret_cast<std::uintptr_t>(large_stack.data()) < large_stack.size()) {
    return function();
  }
  platform::call_on_stack(large_stack, function);
}

}  // namespace fencepost::detail
