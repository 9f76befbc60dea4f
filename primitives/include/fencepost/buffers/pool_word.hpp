// The word that a buffer allocator's threads share. Include <fencepost/buffer_allocator.hpp>
// instead.
#pragma once

#include <cstdint>

namespace fencepost::detail {

// Two counts above two flags. A list changes before its count does, so a count may be negative for
// a moment. Each holds about a billion buffers.
struct pool_word {
  static constexpr std::uint64_t locked = 1;  // a thread is transferring
  static constexpr std::uint64_t asked = 2;   // and has to look again before it stops

  static constexpr std::uint64_t change(std::int64_t free, std::int64_t pending) noexcept {
    return (static_cast<std::uint64_t>(free) << free_shift) +
           (static_cast<std::uint64_t>(pending) << flag_bits);
  }

  constexpr std::int64_t pending() const noexcept {
    return static_cast<std::int64_t>(bits << count_bits) >> (count_bits + flag_bits);
  }
  constexpr std::int64_t free() const noexcept {
    return static_cast<std::int64_t>(bits - change(0, pending())) >> free_shift;
  }
  constexpr bool has(std::uint64_t flags) const noexcept { return (bits & flags) == flags; }

  static constexpr int flag_bits = 2;
  static constexpr int count_bits = 31;
  static constexpr int free_shift = flag_bits + count_bits;

  std::uint64_t bits = 0;
};

}  // namespace fencepost::detail
