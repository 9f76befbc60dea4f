// Where a tricolour mark lies, and how a word of them is read.
//
// An object covers at least two granules, and the one at index i owns the bits of i and i + 1:
//
//   i  i+1
//   0   0   white
//   1   0   black
//   1   1   grey
//   0   1   invalid: no transition produces it
//
// A word holds 63 indices. Its top bit is a guard, which stands in for the next word's first bit as
// the second bit of this word's last index. So no mark spans two words: every transition is one
// read-modify-write, and every word can be read alone.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fencepost {

// The values are those that inspectors exchange. `unavailable` reports a read that failed.
enum class colour : std::uint8_t { white = 0, black = 1, grey = 2, invalid = 3, unavailable = 4 };

struct tricolour_layout {
  static constexpr std::size_t indices_per_word = 63;
  static constexpr std::uint64_t guard = std::uint64_t{1} << indices_per_word;

  static constexpr std::size_t word_index(std::size_t index) noexcept {
    return index / indices_per_word;
  }
  static constexpr std::size_t bit_in_word(std::size_t index) noexcept {
    return index % indices_per_word;
  }
  static constexpr std::uint64_t first_bit(std::size_t index) noexcept {
    return std::uint64_t{1} << bit_in_word(index);
  }
  static constexpr std::uint64_t second_bit(std::size_t index) noexcept {
    return first_bit(index) << 1;
  }

  // The colour of an object that starts at `index`, given its word.
  static constexpr colour colour_in(std::uint64_t word, std::size_t index) noexcept {
    const bool second = (word & second_bit(index)) != 0;
    if ((word & first_bit(index)) != 0) return second ? colour::grey : colour::black;
    return second ? colour::invalid : colour::white;
  }

  // The bits at which an object, if one starts there, has that colour.
  static constexpr std::uint64_t matching(std::uint64_t word, colour wanted) noexcept {
    const bool first = wanted == colour::black || wanted == colour::grey;
    const bool second = wanted == colour::grey || wanted == colour::invalid;
    return (first ? word : ~word) & (second ? word : ~word) >> 1;
  }

  // The bits at which a black or a grey object starts. A grey's second bit looks like a first bit,
  // but a run of ones begins with a first bit, and they alternate from there.
  static constexpr std::uint64_t marks(std::uint64_t word, colour wanted) noexcept {
    constexpr std::uint64_t even = 0x5555'5555'5555'5555;
    const std::uint64_t run_starts = word & ~(word << 1);
    // Adding a run's lowest bit carries through the run, and clears it.
    const std::uint64_t even_runs = word & ~(word + (run_starts & even));
    const std::uint64_t first_bits = (even_runs & even) | (word & ~even_runs & ~even);
    return first_bits & matching(word, wanted);
  }
};

}  // namespace fencepost
