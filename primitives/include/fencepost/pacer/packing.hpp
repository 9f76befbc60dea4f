// A pacer's two shared words, and the limits that their layout sets. Include <fencepost/pacer.hpp>
// instead.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace fencepost {

inline constexpr int pacer_word_bytes = 8;

// Larger amounts saturate at these.
struct pacer_limits {
  // In words, of credit or of debt. The 48-bit field holds four times as much, which leaves room
  // for 24,576 threads to overshoot at once by `step` each, before they correct it.
  static constexpr std::int64_t budget = std::int64_t{1} << 45;
  // The most words that one claim counts, and the most tax that it pays.
  static constexpr std::int64_t step = (std::int64_t{1} << 32) - 1;
  static constexpr double rate = 65'535;
  // In bytes. A pacer for a larger heap is refused.
  static constexpr std::uint64_t capacity = budget * pacer_word_bytes;
};

namespace detail {

inline constexpr int epoch_bits = 16;

// A signed budget above an epoch, so that an addition never touches the epoch.
struct budget_word {
  static constexpr std::uint64_t scaled(std::int64_t words) noexcept {
    return static_cast<std::uint64_t>(words) << epoch_bits;
  }
  static constexpr std::uint64_t pack(std::int64_t words, std::uint16_t epoch) noexcept {
    return scaled(words) | epoch;
  }

  constexpr std::int64_t words() const noexcept {
    return static_cast<std::int64_t>(bits) >> epoch_bits;
  }
  constexpr std::uint16_t epoch() const noexcept { return static_cast<std::uint16_t>(bits); }

  std::uint64_t bits = 0;
};

// A rate, with 16 whole and 32 fractional bits, above the epoch that it belongs to. Fixed point
// keeps conversions, and their overflow, out of a claim.
struct rate_word {
  static constexpr double one = 0x1p32;

  // Rounds up, so that ten words at 1.1 pay eleven.
  static std::uint64_t pack(double rate, std::uint16_t epoch) noexcept {
    return static_cast<std::uint64_t>(std::ceil(rate * one)) << epoch_bits | epoch;
  }

  constexpr double rate() const noexcept { return static_cast<double>(bits >> epoch_bits) / one; }
  constexpr std::uint16_t epoch() const noexcept { return static_cast<std::uint16_t>(bits); }

  constexpr std::int64_t tax(std::uint64_t words) const noexcept {
    const std::uint64_t counted = std::min<std::uint64_t>(words, pacer_limits::step);
    const std::uint64_t whole = bits >> (epoch_bits + 32);
    const std::uint64_t fraction = static_cast<std::uint32_t>(bits >> epoch_bits);
    const auto product = static_cast<std::int64_t>(counted * whole + (counted * fraction >> 32));
    return std::clamp<std::int64_t>(product, 1, pacer_limits::step);
  }

  std::uint64_t bits = 0;
};

}  // namespace detail
}  // namespace fencepost
