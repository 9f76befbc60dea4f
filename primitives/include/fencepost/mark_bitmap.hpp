// One mark bit for each granule of a heap: it records liveness, and elects one thread to trace each
// object.
//
// Any threads may call anything at once, except for the *_quiescent calls. Those use plain vector
// accesses on every word that their range touches: no thread may change these words meanwhile, nor
// read them during a clear.
//
//  - Of the calls that race to change one bit, exactly one returns true, and no call changes a bit
//    that it was not given.
//  - A range is not changed in one step, and elects nobody.
//  - Only publish() publishes: what its winner did before it happens before whatever follows an
//    is_published() that returns true. A loser receives nothing, and a range that covers the bit
//    ends the guarantee.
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

namespace fencepost::inline FENCEPOST_BUILD {

class mark_bitmap {
 public:
  // These own their words, and throw std::bad_alloc if there is no room for them.
  explicit mark_bitmap(const heap_region& region) : region_(region), words_(word_count(region)) {}
  explicit mark_bitmap(std::size_t bits) : mark_bitmap(heap_region::of_indices(bits)) {}

  // Lies over the caller's memory, and touches none of it. Throws std::invalid_argument if that is
  // null, misaligned or smaller than bytes_for(region).
  mark_bitmap(const heap_region& region, zeroed_memory memory)
      : region_(region), words_(word_count(region), memory) {}

  static std::size_t bytes_for(const heap_region& region) noexcept {
    return atomic_words::bytes_for(word_count(region));
  }

  const heap_region& region() const noexcept { return region_; }
  std::size_t size() const noexcept { return region_.size(); }
  const void* words_address() const noexcept { return words_.address(); }  // for an inspector

  // True if this call set the bit.
  bool mark(std::size_t index) {
    // Most marks find the bit set, and a load leaves the cache line shared.
    if (is_marked(index)) [[likely]] {
      return false;
    }
    const std::uint64_t bit = bit_of(index);
    // Atomicity alone elects the winner.
    return (word_of(index).fetch_or(bit, order<"bitmap.mark", std::memory_order_relaxed>) & bit) ==
           0;
  }

  bool is_marked(std::size_t index) const {
    region_.check_index(index);
    return ((read(index / detail::word_bits) >> index % detail::word_bits) & 1) != 0;
  }

  bool mark_at(const void* object) { return mark(region_.index_at(object)); }
  bool is_marked_at(const void* object) const { return is_marked(region_.index_at(object)); }

  // As mark(), for a bit that tells other threads that an object is ready to be read.
  bool publish(std::size_t index) {
    if (is_marked(index)) return false;
    const std::uint64_t bit = bit_of(index);
    // Releases the object to "bitmap.is_published".
    return (word_of(index).fetch_or(bit, order<"bitmap.publish", std::memory_order_release>) &
            bit) == 0;
  }

  bool is_published(std::size_t index) const {
    region_.check_index(index);
    // Acquires what "bitmap.publish" released. Neighbours change the word by read-modify-writes,
    // which continue its release sequence.
    const std::uint64_t word = words_[index / detail::word_bits].load(
        order<"bitmap.is_published", std::memory_order_acquire>);
    return (word & bit_of(index)) != 0;
  }

  // True if this call cleared the bit.
  bool unmark(std::size_t index) {
    region_.check_index(index);
    const std::uint64_t bit = bit_of(index);
    // Atomicity alone elects the winner.
    return (word_of(index).fetch_and(~bit, order<"bitmap.unmark", std::memory_order_relaxed>) &
            bit) != 0;
  }

  void mark_range(std::size_t first, std::size_t end) { fill(first, end, true); }
  void unmark_range(std::size_t first, std::size_t end) { fill(first, end, false); }

  // Searches return `end` if they find nothing. These read each word once, so they see every mark
  // that happens before them, and any of those that race with them.
  std::size_t find_marked(std::size_t first, std::size_t end) const { return find(first, end, 0); }
  std::size_t find_unmarked(std::size_t first, std::size_t end) const {
    return find(first, end, detail::all_bits);
  }

  std::size_t find_last_marked(std::size_t first, std::size_t end) const {
    if (is_empty(first, end)) return end;
    const detail::bit_range range(first, end);
    for (std::size_t word = range.last_word() + 1; word-- > range.first_word();) {
      const std::uint64_t found = read(word) & range.mask(word);
      if (found != 0) return word * detail::word_bits + detail::highest_bit(found);
    }
    return end;
  }

  std::size_t find_marked_quiescent(std::size_t first, std::size_t end) const {
    return scan(first, end, end, [](auto range, auto words) { return range.find_first(words, 0); });
  }

  std::size_t find_unmarked_quiescent(std::size_t first, std::size_t end) const {
    return scan(first, end, end,
                [](auto range, auto words) { return range.find_first(words, detail::all_bits); });
  }

  std::size_t find_last_marked_quiescent(std::size_t first, std::size_t end) const {
    return scan(first, end, end, [](auto range, auto words) { return range.find_last(words); });
  }

  std::size_t count_quiescent() const { return count_quiescent(0, size()); }
  std::size_t count_quiescent(std::size_t first, std::size_t end) const {
    return scan(first, end, 0,
                [](auto range, auto words) { return range.count(words, detail::all_bits); });
  }

  // Calls visit(index) for each mark, in rising order. The visitor must not change the bitmap.
  template <class Visitor>
  void for_each_quiescent(Visitor&& visit) const {
    words_.read_plain(0, words_.size(), [&](detail::word_span words) {
      detail::for_each_nonzero(words, [&](std::size_t index, std::uint64_t word) {
        detail::for_each_bit(word, index * detail::word_bits, visit);
      });
    });
  }

  void clear_quiescent() { clear_quiescent(0, size()); }
  void clear_quiescent(std::size_t first, std::size_t end) {
    if (is_empty(first, end)) return;
    const detail::bit_range range(first, end);
    words_.write_plain(range.first_word(), range.word_count(),
                       [&](std::span<std::uint64_t> words) { range.clear(words); });
  }

 private:
  static std::size_t word_count(const heap_region& region) noexcept {
    return detail::words_for(region.size(), detail::word_bits);
  }

  static std::uint64_t bit_of(std::size_t index) noexcept {
    return std::uint64_t{1} << index % detail::word_bits;
  }

  atomic<std::uint64_t>& word_of(std::size_t index) noexcept {
    return words_[index / detail::word_bits];
  }

  std::uint64_t read(std::size_t word) const noexcept {
    // A mark says nothing of other memory.
    return words_[word].load(order<"bitmap.read", std::memory_order_relaxed>);
  }

  bool is_empty(std::size_t first, std::size_t end) const {
    region_.check_range(first, end);
    return first == end;
  }

  void fill(std::size_t first, std::size_t end, bool marked) {
    if (is_empty(first, end)) return;
    const detail::bit_range range(first, end);
    for (std::size_t word = range.first_word(); word <= range.last_word(); ++word) {
      const std::uint64_t mask = range.mask(word);
      if (mask == detail::all_bits) {
        // No neighbour shares the word, but a plain store would race with a marker of these bits.
        words_[word].store(marked ? mask : 0,
                           order<"bitmap.range.whole", std::memory_order_relaxed>);
      } else if (marked) {
        // Atomicity alone keeps the neighbours, here and below.
        words_[word].fetch_or(mask, order<"bitmap.range.mark", std::memory_order_relaxed>);
      } else {
        words_[word].fetch_and(~mask, order<"bitmap.range.unmark", std::memory_order_relaxed>);
      }
    }
  }

  std::size_t find(std::size_t first, std::size_t end, std::uint64_t skipped) const {
    if (is_empty(first, end)) return end;
    const detail::bit_range range(first, end);
    for (std::size_t word = range.first_word(); word <= range.last_word(); ++word) {
      const std::uint64_t found = (read(word) ^ skipped) & range.mask(word);
      if (found != 0) return word * detail::word_bits + std::countr_zero(found);
    }
    return end;
  }

  template <class Scanner>
  std::size_t scan(std::size_t first, std::size_t end, std::size_t if_empty,
                   Scanner scanner) const {
    if (is_empty(first, end)) return if_empty;
    const detail::bit_range range(first, end);
    return words_.read_plain(range.first_word(), range.word_count(),
                             [&](detail::word_span words) { return scanner(range, words); });
  }

  heap_region region_;
  atomic_words words_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
