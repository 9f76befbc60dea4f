// Two mark bits for each granule of a heap, for collectors that tell strong reachability from weak
// or finalizable reachability. The even bit says live and the odd bit strong; a pair never spans
// words, so each change is one read-modify-write.
//
// Any threads may call anything at once, except for the *_quiescent calls: no thread may mark
// during those, nor read during a clear.
//
//  - Exactly one call is told that it made an object live, so its bytes are counted once.
//  - Exactly one is told that it made the object strong, and a strong mark is never weakened.
//  - A mark publishes nothing.
//
// An index, range or address outside the region throws std::out_of_range. Ranges are half-open.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include <fencepost/bitmap/bit_range.hpp>
#include <fencepost/heap_region.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

// The values are the pair's bits.
enum class mark_strength : std::uint8_t { unmarked = 0, weak = 1, strong = 3 };

enum class strong_mark : std::uint8_t {
  lost,      // it was strong already
  first,     // it was unmarked: trace it and count its bytes
  upgraded,  // it was weak: trace it again, strongly, but its bytes are counted
};

}  // namespace fencepost

namespace fencepost::inline FENCEPOST_BUILD {

class paired_bitmap {
 public:
  // These own their words, and throw std::bad_alloc if there is no room for them.
  explicit paired_bitmap(const heap_region& region) : region_(region), words_(word_count(region)) {}
  explicit paired_bitmap(std::size_t pairs) : paired_bitmap(heap_region::of_indices(pairs)) {}

  // Lies over the caller's memory, and touches none of it. Throws std::invalid_argument if that is
  // null, misaligned or smaller than bytes_for(region).
  paired_bitmap(const heap_region& region, zeroed_memory memory)
      : region_(region), words_(word_count(region), memory) {}

  static std::size_t bytes_for(const heap_region& region) noexcept {
    return atomic_words::bytes_for(word_count(region));
  }

  const heap_region& region() const noexcept { return region_; }
  std::size_t size() const noexcept { return region_.size(); }

  // True if this call made the object live.
  bool mark_weak(std::size_t index) {
    if (strength(index) != mark_strength::unmarked) return false;
    const std::uint64_t live = std::uint64_t{1} << shift_of(index);
    // Atomicity alone elects the winner.
    const std::uint64_t before = words_[index / pairs_per_word].fetch_or(
        live, order<"paired.mark_weak", std::memory_order_relaxed>);
    return (before & live) == 0;
  }

  strong_mark mark_strong(std::size_t index) {
    if (strength(index) == mark_strength::strong) return strong_mark::lost;
    // Atomicity alone elects the winner of each bit.
    const std::uint64_t before = words_[index / pairs_per_word].fetch_or(
        pair_bits << shift_of(index), order<"paired.mark_strong", std::memory_order_relaxed>);
    const mark_strength was = strength_in(before, index);
    if (was == mark_strength::strong) return strong_mark::lost;
    return was == mark_strength::weak ? strong_mark::upgraded : strong_mark::first;
  }

  mark_strength strength(std::size_t index) const {
    region_.check_index(index);
    return strength_in(read(index / pairs_per_word), index);
  }

  bool mark_weak_at(const void* object) { return mark_weak(region_.index_at(object)); }
  strong_mark mark_strong_at(const void* object) { return mark_strong(region_.index_at(object)); }
  mark_strength strength_at(const void* object) const { return strength(region_.index_at(object)); }

  // The first object with either mark, or `end`.
  std::size_t find_live(std::size_t first, std::size_t end) const {
    region_.check_range(first, end);
    if (first == end) return end;
    const detail::bit_range range(2 * first, 2 * end);
    for (std::size_t word = range.first_word(); word <= range.last_word(); ++word) {
      const std::uint64_t found = read(word) & range.mask(word);
      if (found != 0) return word * pairs_per_word + std::countr_zero(found) / 2;
    }
    return end;
  }

  std::size_t find_live_quiescent(std::size_t first, std::size_t end) const {
    region_.check_range(first, end);
    if (first == end) return end;
    const detail::bit_range range(2 * first, 2 * end);
    return words_.read_plain(range.first_word(), range.word_count(), [&](detail::word_span words) {
      return range.find_first(words, 0) / 2;
    });
  }

  std::size_t count_live_quiescent() const { return count(detail::even_bits); }
  std::size_t count_strong_quiescent() const { return count(~detail::even_bits); }

  void clear_quiescent() { clear_quiescent(0, size()); }
  void clear_quiescent(std::size_t first, std::size_t end) {
    region_.check_range(first, end);
    if (first == end) return;
    const detail::bit_range range(2 * first, 2 * end);
    words_.write_plain(range.first_word(), range.word_count(),
                       [&](std::span<std::uint64_t> words) { range.clear(words); });
  }

 private:
  static constexpr std::size_t pairs_per_word = detail::word_bits / 2;
  static constexpr std::uint64_t pair_bits = 3;

  static std::size_t word_count(const heap_region& region) noexcept {
    return detail::words_for(region.size(), pairs_per_word);
  }

  static std::size_t shift_of(std::size_t index) noexcept { return index % pairs_per_word * 2; }

  static mark_strength strength_in(std::uint64_t word, std::size_t index) noexcept {
    return static_cast<mark_strength>(word >> shift_of(index) & pair_bits);
  }

  std::uint64_t read(std::size_t word) const noexcept {
    // A mark says nothing of other memory.
    return words_[word].load(order<"paired.read", std::memory_order_relaxed>);
  }

  std::size_t count(std::uint64_t mask) const {
    return words_.read_plain(0, words_.size(), [&](detail::word_span words) {
      return detail::fastest_kernels().count(words, mask);
    });
  }

  heap_region region_;
  atomic_words words_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
