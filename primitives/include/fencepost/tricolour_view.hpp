// Queries and searches of a tricolour bitmap, wherever its words lie: in this process, in another
// one, or in a core file.
//
// A view keeps no state and reads each word of a query once, so it is as safe to share as its
// source. Beside running markers, each answer held at some moment of the query for its own word.
//
// Where a query takes `starts_object`, that is called with an address, and says whether a live
// object starts there. Bits alone cannot tell a white object from free space.
//
// An index outside the region throws std::out_of_range.
#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fencepost/bitmap/tricolour_layout.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/heap_region.hpp>

namespace fencepost {

// source(i) reads word i of the bitmap, or returns nothing if that memory cannot be read.
template <class Source>
concept word_source = requires(const Source& source, std::size_t word) {
  { source(word) } -> std::convertible_to<std::optional<std::uint64_t>>;
};

template <class Objects>
concept object_starts = std::predicate<Objects&, std::uintptr_t>;

// A search stops at a word that it cannot read, because the answer might lie there.
struct mark_search {
  std::optional<std::size_t> index{};
  std::optional<std::size_t> unreadable_word{};

  bool operator==(const mark_search&) const = default;
};

template <word_source Source>
class tricolour_view {
  using layout = tricolour_layout;

 public:
  // `words_address` is where word 0 lies in the memory that the source reads.
  tricolour_view(const heap_region& region, std::uintptr_t words_address, Source source)
      : region_(region), words_address_(words_address), source_(std::move(source)) {}

  // Gives the coverage test, and maps addresses to indices and back.
  const heap_region& region() const noexcept { return region_; }
  std::size_t word_count() const noexcept { return layout::word_index(region_.size() - 1) + 1; }

  std::size_t word_index(std::size_t index) const { return layout::word_index(checked(index)); }
  std::size_t bit_in_word(std::size_t index) const { return layout::bit_in_word(checked(index)); }
  std::uintptr_t word_address(std::size_t index) const {
    return words_address_ + word_index(index) * sizeof(std::uint64_t);
  }
  std::optional<std::uint64_t> word(std::size_t index) const { return source_(word_index(index)); }

  // Here and in the searches for a set bit, a guard counts as the bit that it stands in for.
  std::optional<bool> is_bit_set(std::size_t index) const {
    const std::optional<std::uint64_t> own = word(index);
    if (!own) return std::nullopt;
    if ((*own & layout::first_bit(index)) != 0) return true;
    if (index == 0 || layout::bit_in_word(index) != 0) return false;
    const std::optional<std::uint64_t> before = word(index - 1);
    if (!before) return std::nullopt;
    return (*before & layout::guard) != 0;
  }

  // For an index at which the caller knows that an object starts.
  colour colour_of(std::size_t index) const {
    const std::optional<std::uint64_t> own = word(index);
    return own ? layout::colour_in(*own, index) : colour::unavailable;
  }

  // These two return nothing unless a live object starts exactly there.
  std::optional<colour> colour_of(std::size_t index, object_starts auto&& starts_object) const {
    if (!starts_object(region_.address_of(index))) return std::nullopt;
    return colour_of(index);
  }

  std::optional<colour> colour_at(std::uintptr_t address,
                                  object_starts auto&& starts_object) const {
    const std::optional<std::size_t> index = region_.index_of(address);
    if (!index || region_.address_of(*index) != address) return std::nullopt;
    return colour_of(*index, starts_object);
  }

  // Each next_* and previous_* search excludes its start. None finds colour::unavailable.

  mark_search next_set_bit(std::size_t index) const {
    return search_up(checked(index) + 1, layout::word_index(index), set_bits, anywhere);
  }

  mark_search previous_set_bit(std::size_t index) const {
    return search_down(checked(index), set_bits, anywhere);
  }

  // Black and grey marks are found from the bits alone. White and invalid ones are not, and throw
  // std::invalid_argument.

  mark_search first_mark(colour wanted) const { return marks_from(0, wanted); }

  mark_search next_mark(std::size_t index, colour wanted) const {
    return marks_from(checked(index) + 1, wanted);
  }

  mark_search previous_mark(std::size_t index, colour wanted) const {
    region_.check_index(index);
    if (wanted == colour::unavailable) return {};
    return search_down(index, by_parity(wanted), anywhere);
  }

  // With object boundaries any colour is found, and a damaged mark misleads no other search.

  mark_search first_mark(colour wanted, object_starts auto&& starts_object) const {
    return objects_from(0, wanted, starts_object);
  }

  mark_search next_mark(std::size_t index, colour wanted,
                        object_starts auto&& starts_object) const {
    return objects_from(checked(index) + 1, wanted, starts_object);
  }

  mark_search previous_mark(std::size_t index, colour wanted,
                            object_starts auto&& starts_object) const {
    region_.check_index(index);
    if (wanted == colour::unavailable) return {};
    return search_down(index, by_pattern(wanted), starts_object);
  }

 private:
  static std::uint64_t set_bits(std::uint64_t bits) noexcept { return bits; }
  static bool anywhere(std::uintptr_t /*address*/) noexcept { return true; }

  static auto by_parity(colour wanted) {
    if (wanted != colour::black && wanted != colour::grey) {
      detail::fail<std::invalid_argument>(
          "mark bitmap: a search for white or invalid needs starts_object");
    }
    return [wanted](std::uint64_t bits) { return layout::marks(bits, wanted); };
  }

  static auto by_pattern(colour wanted) {
    return [wanted](std::uint64_t bits) { return layout::matching(bits, wanted); };
  }

  std::size_t checked(std::size_t index) const {
    region_.check_index(index);
    return index;
  }

  mark_search marks_from(std::size_t first, colour wanted) const {
    if (wanted == colour::unavailable) return {};
    return search_up(first, layout::word_index(first), by_parity(wanted), anywhere);
  }

  mark_search objects_from(std::size_t first, colour wanted, auto&& starts_object) const {
    if (wanted == colour::unavailable) return {};
    return search_up(first, layout::word_index(first), by_pattern(wanted), starts_object);
  }

  // The lowest accepted candidate from `first` on, which may be the guard of `first_word`.
  mark_search search_up(std::size_t first, std::size_t first_word, auto&& candidates,
                        auto&& accept) const {
    if (first == region_.size()) return {};
    for (std::size_t number = first_word; number < word_count(); ++number) {
      const std::optional<std::uint64_t> bits = source_(number);
      if (!bits) return {.unreadable_word = number};
      const std::size_t base = number * layout::indices_per_word;
      std::uint64_t left = candidates(*bits) & ~std::uint64_t{0} << (std::max(first, base) - base);
      for (; left != 0; left &= left - 1) {
        const std::size_t index = base + std::countr_zero(left);
        if (index >= region_.size()) return {};
        if (accept(region_.address_of(index))) return {.index = index};
      }
    }
    return {};
  }

  // The highest accepted candidate below `end`.
  mark_search search_down(std::size_t end, auto&& candidates, auto&& accept) const {
    if (end == 0) return {};
    for (std::size_t number = layout::word_index(end - 1) + 1; number-- > 0;) {
      const std::optional<std::uint64_t> bits = source_(number);
      if (!bits) return {.unreadable_word = number};
      const std::size_t base = number * layout::indices_per_word;
      std::uint64_t left = candidates(*bits);
      if (end - base <= layout::indices_per_word) left &= (std::uint64_t{1} << (end - base)) - 1;
      for (; left != 0; left ^= std::bit_floor(left)) {
        const std::size_t index = base + std::countr_zero(std::bit_floor(left));
        if (accept(region_.address_of(index))) return {.index = index};
      }
    }
    return {};
  }

  heap_region region_;
  std::uintptr_t words_address_;
  Source source_;
};

}  // namespace fencepost
