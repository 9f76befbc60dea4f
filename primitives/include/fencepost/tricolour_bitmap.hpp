// Concurrent tricolour marks: white (unseen), grey (to be scanned) and black (scanned), in one bit
// for each granule of a heap. <fencepost/bitmap/tricolour_layout.hpp> gives the encoding.
//
// Every object covers at least two granules, and a transition takes the index at which one starts.
// Any threads may call anything at once, except for the *_quiescent calls: no thread may mark
// during those, nor read during a clear.
//
//  - Each transition has exactly one winner, and a colour never goes back until a clear.
//  - No reader sees an invalid colour, or a neighbour's bit as a mark.
//  - What a winner did before its transition happens before whatever follows a query or search that
//    sees that colour or a later one. So a tracer may take its work straight from the bitmap. A
//    transition itself receives nothing, whether it wins or loses.
//
// An index or address outside the region throws std::out_of_range, as does a transition at the last
// granule, where no object can start.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>

#include <fencepost/bitmap/bit_range.hpp>
#include <fencepost/bitmap/tricolour_layout.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/heap_region.hpp>
#include <fencepost/sync.hpp>
#include <fencepost/tricolour_view.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class tricolour_bitmap {
  using layout = tricolour_layout;

 public:
  class own_words {
   public:
    explicit own_words(const atomic_words& words) noexcept : words_(&words) {}

    std::optional<std::uint64_t> operator()(std::size_t word) const noexcept {
      // Acquires what the three transitions released. Every later change to the word is a
      // read-modify-write, which continues their release sequences.
      return (*words_)[word].load(order<"tricolour.read", std::memory_order_acquire>);
    }

   private:
    const atomic_words* words_;
  };

  // These own their words, and throw std::bad_alloc if there is no room for them.
  explicit tricolour_bitmap(const heap_region& region)
      : region_(region), words_(word_count(region)) {}
  explicit tricolour_bitmap(std::size_t granules)
      : tricolour_bitmap(heap_region::of_indices(granules)) {}

  // Lies over the caller's memory, and touches none of it. Throws std::invalid_argument if that is
  // null, misaligned or smaller than bytes_for(region).
  tricolour_bitmap(const heap_region& region, zeroed_memory memory)
      : region_(region), words_(word_count(region), memory) {}

  static std::size_t bytes_for(const heap_region& region) noexcept {
    return atomic_words::bytes_for(word_count(region));
  }

  const heap_region& region() const noexcept { return region_; }
  std::size_t size() const noexcept { return region_.size(); }

  // White to grey. Each transition returns true if this call made it.
  bool shade(std::size_t index) {
    atomic<std::uint64_t>& word = word_of_object(index);
    const std::uint64_t first = layout::first_bit(index);
    // A CAS, because setting both bits outright would turn a black object grey again.
    for (std::uint64_t seen = peek(word); (seen & first) == 0;) {
      // Releases the object to "tricolour.read".
      if (word.compare_exchange_weak(seen, seen | first | layout::second_bit(index),
                                     order<"tricolour.shade", std::memory_order_release>)) {
        return true;
      }
    }
    return false;
  }

  // Grey to black.
  bool blacken(std::size_t index) {
    const std::uint64_t second = layout::second_bit(index);
    // Releases the scan's results to "tricolour.read".
    const std::uint64_t before = word_of_object(index).fetch_and(
        ~second, order<"tricolour.blacken", std::memory_order_release>);
    return (before & second) != 0;
  }

  // White straight to black, for an object that is new or has no references. Grey stays grey.
  bool mark_black(std::size_t index) {
    atomic<std::uint64_t>& word = word_of_object(index);
    const std::uint64_t first = layout::first_bit(index);
    if ((peek(word) & first) != 0) return false;
    // Releases the object to "tricolour.read".
    return (word.fetch_or(first, order<"tricolour.mark_black", std::memory_order_release>) &
            first) == 0;
  }

  bool shade_at(const void* object) { return shade(region_.index_at(object)); }
  bool blacken_at(const void* object) { return blacken(region_.index_at(object)); }
  bool mark_black_at(const void* object) { return mark_black(region_.index_at(object)); }

  // Sets one raw bit, for a debugger or a test. It can make a mark invalid.
  void set_bit(std::size_t index) {
    region_.check_index(index);
    // Not a transition, so it publishes nothing.
    words_[layout::word_index(index)].fetch_or(
        layout::first_bit(index), order<"tricolour.set_bit", std::memory_order_relaxed>);
  }

  // Every query and search. The view must not outlive the bitmap.
  tricolour_view<own_words> view() const {
    return {region_, reinterpret_cast<std::uintptr_t>(words_.address()), own_words(words_)};
  }

  colour colour_of(std::size_t index) const { return view().colour_of(index); }

  // Calls visit(index) for each black or each grey object, in rising order; any other colour throws
  // std::invalid_argument. The visitor must not change the bitmap.
  template <class Visitor>
  void for_each_quiescent(colour wanted, Visitor&& visit) const {
    scan(wanted, [&](std::size_t word, std::uint64_t marks) {
      detail::for_each_bit(marks, word * layout::indices_per_word, visit);
    });
  }

  std::size_t count_quiescent(colour wanted) const {
    std::size_t total = 0;
    scan(wanted, [&](std::size_t /*word*/, std::uint64_t marks) { total += std::popcount(marks); });
    return total;
  }

  void clear_quiescent() { words_.write_plain(0, words_.size(), detail::fastest_kernels().clear); }

 private:
  static std::size_t word_count(const heap_region& region) noexcept {
    return detail::words_for(region.size(), layout::indices_per_word);
  }

  atomic<std::uint64_t>& word_of_object(std::size_t index) {
    if (index >= size() - 1) detail::fail_outside("object index", index, 0, size() - 1);
    return words_[layout::word_index(index)];
  }

  static std::uint64_t peek(const atomic<std::uint64_t>& word) noexcept {
    // Only spares a loser the write, and a loser receives nothing.
    return word.load(order<"tricolour.peek", std::memory_order_relaxed>);
  }

  template <class Visitor>
  void scan(colour wanted, Visitor visit) const {
    if (wanted != colour::black && wanted != colour::grey) {
      detail::fail<std::invalid_argument>("mark bitmap: only black and grey marks can be listed");
    }
    words_.read_plain(0, words_.size(), [&](detail::word_span words) {
      detail::for_each_nonzero(words, [&](std::size_t number, std::uint64_t word) {
        visit(number, layout::marks(word, wanted));
      });
    });
  }

  heap_region region_;
  atomic_words words_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
