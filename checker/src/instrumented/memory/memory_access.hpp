// One access to one word of memory, as the search for races remembers it.
#pragma once

#include <cstdint>

namespace fencepost::detail::instrumented {

struct memory_access {
  static constexpr std::uint8_t reads = 0;
  static constexpr std::uint8_t writes = 1;
  static constexpr std::uint8_t atomic = 2;
  static constexpr std::uint8_t unseen = 4;  // by code without hooks, so it may have been atomic
  static constexpr std::uint8_t wide = 8;    // an atomic of more than one word
  static constexpr std::uint8_t is_volatile = 16;
  // For promotion.hpp.
  static constexpr std::uint8_t tolerated = 32;    // a read under a function that may race
  static constexpr std::uint8_t still_plain = 64;  // atomic only to such a read, or to its write
  static constexpr std::uint8_t announced = 128;   // by a hook, so the next instructions make it

  bool operator==(const memory_access&) const = default;
  bool has(std::uint8_t any_of) const { return (kind & any_of) != 0; }

  // Of two that are not ordered, and have a byte in common.
  bool races_with(const memory_access& other) const {
    if (!has(writes) && !other.has(writes)) return false;
    if (!has(atomic) || !other.has(atomic)) return true;
    return (has(still_plain) || other.has(still_plain)) && !has(tolerated) && !other.has(tolerated);
  }

  std::uintptr_t code;
  // It happens before whatever this step of its thread does: the next one, or itself if atomic.
  std::uint32_t index;
  std::uint8_t thread;
  std::uint8_t kind;
  std::uint8_t bytes = 0;  // a bit for each byte of the word
};

}  // namespace fencepost::detail::instrumented
