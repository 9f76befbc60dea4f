// The values at which a compressed integer gains a byte, which random values almost never meet.
#include <cstddef>
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>

#include <fencepost/events/encoding.hpp>

namespace {

std::vector<int> compressed_bytes_of(std::uint64_t value) {
  std::vector<int> bytes;
  for (const std::byte each : fencepost::encoding::compressed(value)) {
    bytes.push_back(std::to_integer<int>(each));
  }
  return bytes;
}

TEST(event_encoding, gains_a_byte_at_each_power_of_128) {
  for (std::size_t length = 1; length <= 8; ++length) {
    const std::uint64_t boundary = std::uint64_t{1} << (7 * length);
    std::vector<int> below(length, 0xFF);
    below.back() = 0x7F;
    std::vector<int> at(length + 1, 0x80);
    at.back() = 0x01;
    EXPECT_EQ(compressed_bytes_of(boundary - 1), below);
    EXPECT_EQ(compressed_bytes_of(boundary), at);
  }
}

}  // namespace
