// Numbers as the Flight Recorder format stores them. Pure functions.
#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include <fencepost/failure.hpp>

namespace fencepost::encoding {

template <class T>
concept integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

// The bytes of one number. It converts to a span, which must not outlive it.
class number {
 public:
  constexpr void push_back(std::uint64_t low_byte) noexcept {
    bytes_[size_++] = static_cast<std::byte>(low_byte & 0xFF);
  }

  constexpr std::size_t size() const noexcept { return size_; }
  constexpr const std::byte* begin() const noexcept { return bytes_.data(); }
  constexpr const std::byte* end() const noexcept { return begin() + size_; }

 private:
  std::array<std::byte, 9> bytes_{};
  std::uint8_t size_ = 0;
};

// The value's own width, most significant byte first.
template <integer T>
constexpr number big_endian(T value) noexcept {
  const std::uint64_t bits = static_cast<std::make_unsigned_t<T>>(value);
  number out;
  for (std::size_t left = sizeof(T); left != 0; --left) out.push_back(bits >> (8 * (left - 1)));
  return out;
}

constexpr number big_endian(std::same_as<bool> auto value) noexcept {
  return big_endian(static_cast<std::uint8_t>(value));
}
constexpr number big_endian(float value) noexcept {
  return big_endian(std::bit_cast<std::uint32_t>(value));
}
constexpr number big_endian(double value) noexcept {
  return big_endian(std::bit_cast<std::uint64_t>(value));
}

// Seven bits a byte, lowest first, with the high bit meaning that more follow; a ninth byte holds
// the top eight bits whole. A negative value is zero-extended from its own width.
template <integer T>
constexpr number compressed(T value) noexcept {
  std::uint64_t bits = static_cast<std::make_unsigned_t<T>>(value);
  number out;
  for (; bits >= 0x80 && out.size() < 8; bits >>= 7) out.push_back(bits | 0x80);
  out.push_back(bits);
  return out;
}

// The format's two ways to store an integer. The JDK reads only the first.
enum class integers { compressed, big_endian };

template <integers Format, integer T>
constexpr number integer_as(T value) noexcept {
  return Format == integers::compressed ? compressed(value) : big_endian(value);
}

// The length of a string or an array. Big-endian, it has 32 bits: more throws std::length_error.
template <integers Format>
constexpr number count(std::uint64_t value) {
  if (Format == integers::compressed) return compressed(value);
  if (value > std::numeric_limits<std::uint32_t>::max()) {
    detail::fail<std::length_error>("encoding::count: " + std::to_string(value) +
                                    " does not fit in 32 bits");
  }
  return big_endian(static_cast<std::uint32_t>(value));
}

inline constexpr std::size_t padded_size = 4;
inline constexpr std::uint32_t padded_max = (std::uint32_t{1} << 28) - 1;

// The compressed form at a fixed width, so that it can be patched in later. Throws
// std::out_of_range for a value of more than seven bits a byte: above padded_max, by default.
template <std::size_t Width = padded_size>
constexpr number padded(std::uint64_t value) {
  static_assert(Width >= 1 && Width <= 8);
  if ((value >> (7 * Width)) != 0) {
    detail::fail<std::out_of_range>("encoding::padded: " + std::to_string(value) +
                                    " does not fit in " + std::to_string(Width) + " bytes");
  }
  number out;
  for (; out.size() + 1 < Width; value >>= 7) out.push_back(value | 0x80);
  out.push_back(value);
  return out;
}

// Takes bytes as an event_writer does, but into private memory.
struct byte_vector {
  void write(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  std::vector<std::byte> bytes;
};

}  // namespace fencepost::encoding
