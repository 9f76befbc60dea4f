// Keeps a value that threads contend for off its neighbours' cache lines.
#pragma once

#include <cstddef>

namespace fencepost {

// Two 64-byte lines on x86-64, whose spatial prefetcher fetches them in aligned pairs, and one line
// of the AArch64 and POWER cores that have 128-byte lines. A constant of our own, because
// std::hardware_destructive_interference_size changes with tuning flags, and layout must not.
#if defined(__x86_64__) || defined(__aarch64__) || defined(__powerpc64__)
inline constexpr std::size_t padding_size = 128;
#else
inline constexpr std::size_t padding_size = 64;
#endif

template <class T>
struct alignas(padding_size) padded {
  T value{};

  T* operator->() noexcept { return &value; }
  const T* operator->() const noexcept { return &value; }
  T& operator*() noexcept { return value; }
  const T& operator*() const noexcept { return value; }
};

}  // namespace fencepost
