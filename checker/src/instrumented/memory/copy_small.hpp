#pragma once

#include <cstddef>

namespace fencepost::detail::instrumented {

// memcpy, without a call for the usual sizes: here that call goes through our own hook.
inline void copy_small(void* to, const void* from, std::size_t size) {
  if (size == 8) return void(__builtin_memcpy(to, from, 8));
  if (size == 4) return void(__builtin_memcpy(to, from, 4));
  __builtin_memcpy(to, from, size);
}

}  // namespace fencepost::detail::instrumented
