// Hashes that are the same in every process and on every machine.
#pragma once

#include <cstdint>

namespace fencepost::detail {

// SplitMix64's finaliser.
constexpr std::uint64_t scrambled(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

constexpr std::uint64_t hash_with(std::uint64_t hash, std::uint64_t word) {
  return scrambled(hash + scrambled(word + 0x9e3779b97f4a7c15));
}

}  // namespace fencepost::detail
