// One byte for each card of a heap, which says that a reference in it may have changed.
//
//   mutator:  if (auto card = cards.store(field, value)) log(*card);
//   refiner:  if (cards.clean(card)) for (each field in the card) visit(cards.load(field));
//
// Any threads may call anything at once, except for the *_quiescent calls. Those use plain accesses
// on exactly the cards of their range: no thread may change these meanwhile, nor read them during a
// clear.
//
//  - No reference is missed. After a store(), either the card stays dirty, or some clean() returns
//    true and the load() after it sees that reference or a later one.
//  - Of the calls that race to dirty a clean card, exactly one is told to log it. Of those that
//    race to clean a dirty card, exactly one returns true.
//  - store() releases the object that it refers to, and load() acquires it. The card itself
//    publishes no other memory.
//
// The mutator writes the field and reads the card, while the refiner writes the card and reads the
// field. That is store buffering, and one side is sure to see the other only if all four accesses
// are seq_cst. So a caller that accesses a field itself must use a seq_cst store or
// read-modify-write before dirty(), and a seq_cst load after clean(). Release and acquire are not
// enough, even on x86-64.
//
// A card, range or address outside the table throws std::out_of_range. Ranges are half-open.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>

#include <fencepost/failure.hpp>
#include <fencepost/heap_region.hpp>
#include <fencepost/sync.hpp>
#include <fencepost/sync/atomic_bytes.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class card_table {
 public:
  static constexpr std::size_t default_card_bytes = 512;

  // Cards are counted from the start of the heap, whatever its alignment or granule, and the last
  // may be short. Throws std::invalid_argument unless their size is a power of two.
  static std::size_t bytes_for(const heap_region& heap,
                               std::size_t card_bytes = default_card_bytes) {
    if (!std::has_single_bit(card_bytes)) {
      detail::fail<std::invalid_argument>("card table: a card must be a power of two bytes, not " +
                                          std::to_string(card_bytes));
    }
    return (heap.end() - heap.begin() - 1) / card_bytes + 1;
  }

  // Every card starts clean. Throws std::bad_alloc.
  explicit card_table(const heap_region& heap, std::size_t card_bytes = default_card_bytes)
      : card_table(atomic_bytes(bytes_for(heap, card_bytes)), heap, card_bytes) {}

  // Lies over the caller's memory, which needs no alignment, and touches none of it.
  // Throws std::invalid_argument if that has fewer than bytes_for() bytes.
  card_table(const heap_region& heap, zeroed_memory memory,
             std::size_t card_bytes = default_card_bytes)
      : card_table(atomic_bytes(first_of(memory, bytes_for(heap, card_bytes))), heap, card_bytes) {}

  // As the first constructor, but returns nothing if memory has run out.
  static std::optional<card_table> try_create(const heap_region& heap,
                                              std::size_t card_bytes = default_card_bytes) {
    std::optional<atomic_bytes> cards = atomic_bytes::try_create(bytes_for(heap, card_bytes));
    if (!cards) return std::nullopt;
    return card_table(std::move(*cards), heap, card_bytes);
  }

  std::size_t size() const noexcept { return cards_.size(); }  // in cards
  std::size_t card_bytes() const noexcept { return std::size_t{1} << shift_; }

  std::size_t card_at(const void* field) const {
    const auto address = reinterpret_cast<std::uintptr_t>(field);
    if (address - begin_ >= bytes_) fail_outside("address", address, begin_, begin_ + bytes_);
    return (address - begin_) >> shift_;
  }

  // The addresses that a card covers.
  std::uintptr_t begin_of(std::size_t card) const { return begin_ + (valid(card) << shift_); }
  std::uintptr_t end_of(std::size_t card) const {
    return valid(card) + 1 == size() ? begin_ + bytes_ : begin_of(card + 1);
  }

  // For mutators.

  // Stores a reference and dirties its card. Returns the card if the caller should log it.
  template <class Reference>
  std::optional<std::size_t> store(atomic<Reference>& field,
                                   std::type_identity_t<Reference> value) {
    const std::size_t card = card_at(&field);
    // Comes before "card.dirty.test", and releases the object to "card.field.load".
    field.store(value, order<"card.field.store", std::memory_order_seq_cst>);
    if (!dirty_unless_dirty(cards_[card])) return std::nullopt;
    return card;
  }

  // True if this call dirtied the card, and so the caller should log it.
  bool dirty(std::size_t card) { return dirty_unless_dirty(cards_[valid(card)]); }

  // For refiners.

  // True if this call cleaned the card, and so the caller must read its references.
  [[nodiscard]] bool clean(std::size_t card) {
    // Comes before "card.field.load", and after each "card.dirty.test" that read an earlier value.
    return cards_[valid(card)].exchange(
               clean_card, order<"card.clean", std::memory_order_seq_cst>) != clean_card;
  }

  template <class Reference>
  static Reference load(const atomic<Reference>& field) noexcept {
    // Sees each "card.field.store" whose mutator did not see the card cleaned.
    return field.load(order<"card.field.load", std::memory_order_seq_cst>);
  }

  // A mutator cannot use this to skip dirty().
  bool is_dirty(std::size_t card) const {
    // A card says nothing of other memory.
    return cards_[valid(card)].load(order<"card.read", std::memory_order_relaxed>) != clean_card;
  }

  // For a pause. These pass over clean cards a word at a time.

  // Returns `end` if it finds nothing.
  std::size_t find_dirty_quiescent(std::size_t first, std::size_t end) const {
    check_range(first, end);
    return cards_.find_nonzero_plain(first, end);
  }

  // Calls visit(card) for each dirty card, in rising order. The visitor may change that card.
  template <class Visitor>
  void for_each_dirty_quiescent(std::size_t first, std::size_t end, Visitor&& visit) const {
    check_range(first, end);
    while ((first = cards_.find_nonzero_plain(first, end)) != end) visit(first++);
  }

  template <class Visitor>
  void for_each_dirty_quiescent(Visitor&& visit) const {
    for_each_dirty_quiescent(0, size(), visit);
  }

  // Does not write to a word of clean cards, so a page that was never dirtied stays uncommitted.
  void clear_quiescent() { clear_quiescent(0, size()); }
  void clear_quiescent(std::size_t first, std::size_t end) {
    check_range(first, end);
    cards_.zero_plain(first, end);
  }

 private:
  static constexpr std::uint8_t clean_card = 0;
  static constexpr std::uint8_t dirty_card = 1;

  card_table(atomic_bytes cards, const heap_region& heap, std::size_t card_bytes) noexcept
      : cards_(std::move(cards)),
        begin_(heap.begin()),
        bytes_(heap.end() - heap.begin()),
        shift_(std::countr_zero(card_bytes)) {}

  static bool dirty_unless_dirty(atomic<std::uint8_t>& card) noexcept {
    // Whatever it reads, it comes before the next "card.clean", whose refiner therefore sees the
    // field. Most cards are dirty already, and a load leaves the cache line shared.
    if (card.load(order<"card.dirty.test", std::memory_order_seq_cst>) != clean_card) [[likely]] {
      return false;
    }
    // Atomicity alone elects the logger: the load above has ordered the field.
    return card.exchange(dirty_card, order<"card.dirty.set", std::memory_order_relaxed>) ==
           clean_card;
  }

  static std::span<std::byte> first_of(zeroed_memory memory, std::size_t needed) {
    if (memory.address == nullptr) {
      detail::fail<std::invalid_argument>("card table: the memory is null");
    }
    if (memory.bytes < needed) {
      detail::fail<std::invalid_argument>("card table: the heap needs " + std::to_string(needed) +
                                          " bytes of cards, but the memory has " +
                                          std::to_string(memory.bytes));
    }
    return {static_cast<std::byte*>(memory.address), needed};
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void fail_outside(const char* what,
                                                                  std::uint64_t value,
                                                                  std::uint64_t first,
                                                                  std::uint64_t end) {
    detail::fail<std::out_of_range>("card table: " + std::string(what) + " " +
                                    std::to_string(value) + " is outside [" +
                                    std::to_string(first) + ", " + std::to_string(end) + ")");
  }

  std::size_t valid(std::size_t card) const {
    if (card >= size()) fail_outside("card", card, 0, size());
    return card;
  }

  void check_range(std::size_t first, std::size_t end) const {
    if (end > size()) fail_outside("range end", end, 0, size() + 1);
    if (first > end) fail_outside("range start", first, 0, end + 1);
  }

  atomic_bytes cards_;
  std::uintptr_t begin_;
  std::size_t bytes_;
  int shift_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
