// What both sides of the seam share. Include <fencepost/sync.hpp> instead.
#pragma once

#include <cstddef>
#include <thread>
#include <type_traits>

namespace fencepost::detail {

// A string literal as a template argument.
template <std::size_t Size>
struct site_name {
  constexpr site_name(const char (&literal)[Size]) {
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
  char text[Size]{};
};

template <class T>
concept atomic_value = std::is_trivially_copyable_v<T> && sizeof(T) <= 8;

// Doubles the pause between attempts up to a cap, then gives up the processor each time: with more
// threads than cores, the thread being waited for may not be running.
class backoff {
 public:
  void pause() noexcept {
    if (spins_ > max_spins) {
      std::this_thread::yield();
      return;
    }
    for (unsigned i = 0; i < spins_; ++i) relax();
    spins_ *= 2;
  }

 private:
  static void relax() noexcept {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ __volatile__("yield");
#endif
  }

  static constexpr unsigned max_spins = 64;
  unsigned spins_ = 1;
};

}  // namespace fencepost::detail
