// A half-open range of bits as the words that hold it, and what the bitmaps do with those words in
// a quiescent phase.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include <fencepost/bitmap/word_kernels.hpp>

namespace fencepost::detail {

inline constexpr std::size_t word_bits = 64;
inline constexpr std::uint64_t all_bits = ~std::uint64_t{0};
inline constexpr std::uint64_t even_bits = 0x5555'5555'5555'5555;

// How many words hold `count` items; unlike the usual rounding, it cannot overflow.
constexpr std::size_t words_for(std::size_t count, std::size_t per_word) noexcept {
  return count / per_word + (count % per_word != 0 ? 1 : 0);
}

constexpr std::size_t highest_bit(std::uint64_t word) noexcept {
  return word_bits - 1 - std::countl_zero(word);
}

// Calls visit(word index, word) for each word that is not zero.
template <class Visitor>
void for_each_nonzero(word_span words, Visitor&& visit) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] == 0) index += fastest_kernels().leading(words.subspan(index), 0);
    if (index < words.size()) visit(index, words[index]);
  }
}

// Calls visit(base + position) for each set bit.
template <class Visitor>
void for_each_bit(std::uint64_t word, std::size_t base, Visitor&& visit) {
  for (; word != 0; word &= word - 1) visit(base + std::countr_zero(word));
}

// Not empty. Each span argument is the words from first_word() to last_word().
class bit_range {
 public:
  constexpr bit_range(std::size_t first, std::size_t end) noexcept : first_(first), end_(end) {}

  constexpr std::size_t first_word() const noexcept { return first_ / word_bits; }
  constexpr std::size_t last_word() const noexcept { return (end_ - 1) / word_bits; }
  constexpr std::size_t word_count() const noexcept { return last_word() - first_word() + 1; }

  // The bits of that word which lie in the range.
  constexpr std::uint64_t mask(std::size_t word) const noexcept {
    return (word == first_word() ? head() : all_bits) & (word == last_word() ? tail() : all_bits);
  }

  std::size_t count(word_span words, std::uint64_t kept) const noexcept {
    return fastest_kernels().count(words, kept) - std::popcount(words.front() & kept & ~head()) -
           std::popcount(words.back() & kept & ~tail());
  }

  // The first bit that differs from `skipped`, which is 0 or all_bits; or the range's end.
  std::size_t find_first(word_span words, std::uint64_t skipped) const noexcept {
    std::size_t index = 0;
    std::uint64_t found = (words.front() ^ skipped) & head();
    if (found == 0) {
      index = 1 + fastest_kernels().leading(words.subspan(1), skipped);
      if (index == words.size()) return end_;
      found = words[index] ^ skipped;
    }
    return std::min(end_, (first_word() + index) * word_bits + std::countr_zero(found));
  }

  // The last set bit, or the range's end.
  std::size_t find_last(word_span words) const noexcept {
    std::size_t index = words.size() - 1;
    std::uint64_t found = words.back() & tail();
    if (found == 0) {
      index -= fastest_kernels().trailing(words.first(index), 0);
      if (index == 0) return end_;
      found = words[--index];
    }
    const std::size_t bit = (first_word() + index) * word_bits + highest_bit(found);
    return bit >= first_ ? bit : end_;
  }

  void clear(std::span<std::uint64_t> words) const noexcept {
    words.front() &= ~mask(first_word());
    words.back() &= ~mask(last_word());
    if (words.size() > 2) fastest_kernels().clear(words.subspan(1, words.size() - 2));
  }

 private:
  constexpr std::uint64_t head() const noexcept { return all_bits << first_ % word_bits; }
  constexpr std::uint64_t tail() const noexcept {
    return all_bits >> (word_bits - 1 - (end_ - 1) % word_bits);
  }

  std::size_t first_;
  std::size_t end_;
};

}  // namespace fencepost::detail
