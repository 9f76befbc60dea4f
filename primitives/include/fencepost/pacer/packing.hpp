// A pacer's shared words, and the limits that their layout sets. Include <fencepost/pacer.hpp>
// instead.
//
// A rate is a fraction, and its epoch's budget counts in units of one word over the denominator. A
// word of work earns `denominator` units and an allocated word costs `numerator`, so no claim,
// however small, is rounded.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace fencepost {

inline constexpr int pacer_word_bytes = 8;

// Larger amounts saturate at these.
struct pacer_limits {
  // Of credit or of debt, in units, which at a whole rate are words. The 48-bit field holds four
  // times as much, which leaves room for 24,576 threads to overshoot at once by `step` units each,
  // before they correct it.
  static constexpr std::int64_t budget = std::int64_t{1} << 45;
  // The most words that one claim counts, and the most words of tax that it pays.
  static constexpr std::int64_t step = (std::int64_t{1} << 32) - 1;
  static constexpr double rate = 65'535;
  // In bytes. A pacer for a larger heap is refused.
  static constexpr std::uint64_t capacity = budget * pacer_word_bytes;
};

namespace detail {

inline constexpr int epoch_bits = 16;

// A signed budget above an epoch, so that an addition never touches the epoch.
struct budget_word {
  static constexpr std::uint64_t scaled(std::int64_t units) noexcept {
    return static_cast<std::uint64_t>(units) << epoch_bits;
  }
  static constexpr std::uint64_t pack(std::int64_t units, std::uint16_t epoch) noexcept {
    return scaled(units) | epoch;
  }

  constexpr std::int64_t units() const noexcept {
    return static_cast<std::int64_t>(bits) >> epoch_bits;
  }
  constexpr std::uint16_t epoch() const noexcept { return static_cast<std::uint16_t>(bits); }

  std::uint64_t bits = 0;
};

// A 16-bit numerator and a 32-bit denominator, above the epoch that they belong to.
struct rate_word {
  static constexpr std::uint64_t pack(std::uint64_t numerator, std::uint64_t denominator,
                                      std::uint16_t epoch) noexcept {
    return (numerator << 32 | denominator) << epoch_bits | epoch;
  }

  // The simplest fraction that is within one part in 65,536 of `rate`, or failing that the nearest.
  // Only a whole rate has a numerator above `max_numerator`, and only 0 is free.
  static rate_word approximate(double rate, std::uint64_t max_numerator,
                               std::uint16_t epoch) noexcept {
    if (rate == 0) return {pack(0, 1, epoch)};
    const auto first = std::max<std::uint64_t>(1, std::llround(rate));
    rate_word best;
    double least_error = HUGE_VAL;
    for (std::uint64_t numerator = first; numerator <= std::max(first, max_numerator);
         ++numerator) {
      const double denominator =
          std::clamp<double>(std::round(static_cast<double>(numerator) / rate), 1, UINT32_MAX);
      const double error = std::abs(static_cast<double>(numerator) / denominator - rate);
      if (error < least_error) {
        least_error = error;
        best = {pack(numerator, static_cast<std::uint64_t>(denominator), epoch)};
      }
      if (error <= rate * 0x1p-16) break;
    }
    return best;
  }

  constexpr std::int64_t numerator() const noexcept {
    return static_cast<std::int64_t>(bits >> (epoch_bits + 32));
  }
  constexpr std::int64_t denominator() const noexcept {
    return static_cast<std::uint32_t>(bits >> epoch_bits);
  }
  constexpr std::uint16_t epoch() const noexcept { return static_cast<std::uint16_t>(bits); }
  constexpr double rate() const noexcept {
    return static_cast<double>(numerator()) / static_cast<double>(denominator());
  }

  // Words of work or of debt, in units: at most enough to cross a budget's whole range.
  constexpr std::int64_t units_in(std::uint64_t words) const noexcept {
    std::int64_t units = 0;
    if (__builtin_mul_overflow(words, denominator(), &units)) return 2 * pacer_limits::budget;
    return std::min(units, 2 * pacer_limits::budget);
  }

  // Rounds down, so that the least debt is negative.
  constexpr std::int64_t words_in(std::int64_t units) const noexcept {
    return units / denominator() - (units % denominator() < 0 ? 1 : 0);
  }

  // In units. Up to pacer_limits::step of them, the two are equal.
  constexpr std::int64_t uncapped_tax(std::uint64_t words) const noexcept {
    return static_cast<std::int64_t>(std::min<std::uint64_t>(words, pacer_limits::step)) *
           numerator();
  }
  constexpr std::int64_t tax(std::uint64_t words) const noexcept {
    return std::min(uncapped_tax(words), units_in(pacer_limits::step));
  }

  std::uint64_t bits = pack(1, 1, 0);
};

}  // namespace detail
}  // namespace fencepost
