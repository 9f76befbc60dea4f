// The state of a library's or the kernel's object, kept in a word that the model cannot see.
//
// A transition is a pure function of the word. The engine applies it to each value that the thread
// could find there, and keeps the thread waiting while it is impossible.
#pragma once

#include <cstdint>

#include "exact/execution.hpp"

namespace fencepost::detail::instrumented {

// No real address has it.
inline constexpr std::uintptr_t kernel_word_tag = std::uintptr_t{1} << 62;

// An object may have up to four. Each is zero until it is written, and outlives the object.
inline const void* kernel_word_of(const void* object, unsigned which = 0) {
  return reinterpret_cast<const void*>((reinterpret_cast<std::uintptr_t>(object) + which) |
                                       kernel_word_tag);
}

inline bool is_kernel_word(const void* address) {
  return (reinterpret_cast<std::uintptr_t>(address) >> 62) == 1;
}

inline const void* object_of_kernel_word(const void* word) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(word) & ~kernel_word_tag);
}

}  // namespace fencepost::detail::instrumented
