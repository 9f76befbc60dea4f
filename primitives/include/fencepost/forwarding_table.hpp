// Where the live objects of one page have moved: a write-once hash table from an object's index in
// the page to its new heap offset, with the reference count that protects the page meanwhile.
//
// Any threads may call anything at once. The page's owner forwards every live object and then calls
// page().retire(); mutators forward whatever they load first. The table must outlive every pointer
// to the old page, which usually means until the next marking ends.
//
//  - All who forward one object agree on one destination, and it never changes.
//  - What the winner did before its insertion, such as copying, happens before whatever follows any
//    call that returns that destination.
//  - forward() holds a reference while it copies, and until that copy is entered or abandoned.
//
// An index above max_index, or an offset above max_offset, throws std::out_of_range.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include <fencepost/failure.hpp>
#include <fencepost/forwarding/page_references.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class forwarding_table {
  // An entry: bit 0 says occupied, bits 1 to 45 are the offset, and bits 46 to 63 the index.
  static constexpr int index_shift = 46;

 public:
  static constexpr std::size_t max_index = (std::size_t{1} << (64 - index_shift)) - 1;
  static constexpr std::uint64_t max_offset = (std::uint64_t{1} << (index_shift - 1)) - 1;

  // Throws std::invalid_argument for more objects than there are indices. This form owns its
  // entries, and throws std::bad_alloc if there is no room for them.
  explicit forwarding_table(std::size_t live_objects) : entries_(capacity_for(live_objects)) {}

  // Keeps its entries in the caller's memory, and touches none of it yet. Throws
  // std::invalid_argument if that is null, misaligned or smaller than bytes_for(live_objects).
  forwarding_table(std::size_t live_objects, zeroed_memory memory)
      : entries_(capacity_for(live_objects), memory) {}

  static std::size_t bytes_for(std::size_t live_objects) {
    return atomic_words::bytes_for(capacity_for(live_objects));
  }

  std::size_t capacity() const noexcept { return entries_.size(); }
  page_references& page() noexcept { return page_; }

  // Returns the object's destination, moving it if nobody has. copy() makes a whole copy and
  // returns its offset. If another thread's copy wins, abandon(offset) gets the loser, which nobody
  // else has seen. The owner's retire() waits for copy(), so copy() must not wait for a page to be
  // recycled.
  //
  // Throws std::logic_error if the page was released without this object. If copy() throws, nothing
  // has changed. If the copy cannot be entered, it is abandoned, and this throws as insert() does.
  template <class Copy, class Abandon>
  std::uint64_t forward(std::size_t index, Copy&& copy, Abandon&& abandon) {
    if (const std::optional<std::uint64_t> moved = find(index)) return *moved;
    if (!page_.retain()) return find_in_released_page(index);
    const held_reference held{page_};
    const std::uint64_t own = copy();
    const std::optional<std::uint64_t> winner = try_insert(index, own);
    if (winner != own) abandon(own);
    if (!winner) fail_to_insert(own);
    return *winner;
  }

  // Wait-free. It may miss an insertion that does not happen before it.
  std::optional<std::uint64_t> find(std::size_t index) const {
    std::size_t position = home_of(index);
    for (std::size_t probes = 0; probes < capacity(); ++probes, position = after(position)) {
      const std::uint64_t entry = read(position);
      if (entry == 0) break;
      if (index_in(entry) == index) return offset_in(entry);
    }
    return std::nullopt;
  }

  // Returns the destination that stands: `offset`, or an earlier one. Wait-free. Throws
  // std::length_error if the table is full, which takes twice the objects that it was made for.
  std::uint64_t insert(std::size_t index, std::uint64_t offset) {
    const std::optional<std::uint64_t> winner = try_insert(index, offset);
    if (!winner) fail_to_insert(offset);
    return *winner;
  }

  // The entry at which probing for the index starts.
  std::size_t home_of(std::size_t index) const {
    check_limit("index", index, max_index);
    // Fibonacci hashing: objects of one size have evenly spaced indices, which a mask would bunch.
    return (index * std::uint64_t{0x9E37'79B9'7F4A'7C15}) >> (64 - std::countr_zero(capacity()));
  }

 private:
  struct held_reference {
    ~held_reference() { page.release(); }
    page_references& page;
  };

  // Returns nothing if the offset is too large or the table is full.
  std::optional<std::uint64_t> try_insert(std::size_t index, std::uint64_t offset) {
    if (offset > max_offset) return std::nullopt;
    const std::uint64_t own = std::uint64_t{index} << index_shift | offset << 1 | 1;
    std::size_t position = home_of(index);
    for (std::size_t probes = 0; probes < capacity(); ++probes, position = after(position)) {
      std::uint64_t empty = 0;
      // Releases the copy to "forwarding.read".
      if (entries_[position].compare_exchange_strong(
              empty, own, order<"forwarding.insert", std::memory_order_release>)) {
        return offset;
      }
      // Entries are written once, so this acquires the very entry that defeated the CAS.
      if (index_in(empty) == index) return offset_in(read(position));
    }
    return std::nullopt;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void fail_to_insert(std::uint64_t offset) const {
    check_limit("offset", offset, max_offset);
    detail::fail<std::length_error>("forwarding table: all " + std::to_string(capacity()) +
                                    " entries are in use");
  }

  static std::size_t capacity_for(std::size_t live_objects) {
    if (live_objects > max_index + 1) {
      detail::fail<std::invalid_argument>("forwarding table: " + std::to_string(live_objects) +
                                          " objects, and a page may have " +
                                          std::to_string(max_index + 1));
    }
    return std::bit_ceil(2 * std::max<std::size_t>(live_objects, 1));
  }

  static void check_limit(const char* what, std::uint64_t value, std::uint64_t limit) {
    if (value > limit) fail_above(what, value, limit);
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void fail_above(const char* what,
                                                                std::uint64_t value,
                                                                std::uint64_t limit) {
    detail::fail<std::out_of_range>("forwarding table: " + std::string(what) + " " +
                                    std::to_string(value) + " exceeds " + std::to_string(limit));
  }

  static std::size_t index_in(std::uint64_t entry) noexcept { return entry >> index_shift; }
  static std::uint64_t offset_in(std::uint64_t entry) noexcept { return entry >> 1 & max_offset; }

  std::size_t after(std::size_t position) const noexcept {
    return (position + 1) & (capacity() - 1);
  }

  std::uint64_t read(std::size_t position) const noexcept {
    // Acquires the copy from "forwarding.insert".
    return entries_[position].load(order<"forwarding.read", std::memory_order_acquire>);
  }

  // The failed retain() has acquired every insertion, so this search cannot miss one.
  std::uint64_t find_in_released_page(std::size_t index) const {
    if (const std::optional<std::uint64_t> moved = find(index)) return *moved;
    detail::fail<std::logic_error>("forwarding table: the page was released, and object " +
                                   std::to_string(index) + " was never forwarded");
  }

  atomic_words entries_;
  page_references page_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
