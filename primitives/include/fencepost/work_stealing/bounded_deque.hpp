// Chase and Lev's deque (SPAA 2005) in a fixed ring. Include <fencepost/work_deque.hpp> instead.
//
// The items are those from `top` up to `bottom`. Only the owner moves the bottom, and the top only
// rises, by a CAS that takes one item. Indices have 63 bits, so none comes back.
//
// To pop without a CAS, the owner lowers the bottom and then reads the top, while a thief reads the
// top and then the bottom. One of them must see the other. Lê et al. (PPoPP 2013) use two fences
// for that; here those accesses, and the thieves' CAS, are sequentially consistent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD::stealing {

template <class Item>
class bounded_deque {
 public:
  // The number of slots is a power of two.
  explicit bounded_deque(std::span<atomic<Item>> slots) noexcept
      : slots_(slots.data()), mask_(static_cast<index>(slots.size()) - 1) {}

  std::size_t capacity() const noexcept { return static_cast<std::size_t>(mask_) + 1; }

  // False if the ring is full.
  bool try_push(Item item) noexcept {
    const index bottom = own_bottom();
    // Acquires from "deque.steal.take", so that a thief has read a slot before it is used again.
    if (bottom - top_->load(order<"deque.push.top", std::memory_order_acquire>) > mask_) {
      return false;
    }
    // The bottom publishes it. It is atomic because a thief whose CAS will fail may be reading it.
    slots_[bottom & mask_].store(item, order<"deque.slot.write", std::memory_order_relaxed>);
    // Releases the slot, and whatever the item points to, to "deque.steal.bottom".
    bottom_.store(bottom + 1, order<"deque.push.bottom", std::memory_order_release>);
    return true;
  }

  // These two return false if they take nothing. GCC passes nested optionals through memory, which
  // would make a pop several times slower.
  bool pop(Item& item) noexcept {
    const index last = own_bottom() - 1;
    // An old top is too low, which only leads to the check below or to a CAS that fails.
    index top = top_->load(order<"deque.pop.peek", std::memory_order_relaxed>);
    if (top >= last) [[unlikely]] {
      return take_only_item(top, last, item);
    }
    // Hides the item from "deque.steal.bottom" before the top is read. It releases the others anew.
    bottom_.store(last, order<"deque.pop.bottom", std::memory_order_seq_cst>);
    // Sees every "deque.steal.take" that led a thief to this item before it was hidden.
    top = top_->load(order<"deque.pop.top", std::memory_order_seq_cst>);
    if (top < last) [[likely]] {
      item = read(last);
      return true;
    }
    const bool won = take_only_item(top, last, item);
    // Releases to "deque.steal.bottom". The deque is empty whoever won, but a relaxed store could
    // overtake a CAS that fails, and be what leads the winner to the item.
    bottom_.store(last + 1, order<"deque.pop.restore", std::memory_order_release>);
    return won;
  }

  bool steal(Item& item) noexcept {
    for (;;) {
      // Puts another thief's "deque.steal.take" before the next load, and acquires from
      // "deque.pop.take".
      index top = top_->load(order<"deque.steal.top", std::memory_order_seq_cst>);
      // Acquires the item, and sees "deque.pop.bottom" unless the owner sees this top.
      if (top >= bottom_.load(order<"deque.steal.bottom", std::memory_order_seq_cst>)) return false;
      // After the CAS the owner may fill the slot again.
      item = read(top);
      // Is ordered with "deque.pop.top", and releases the slot to "deque.push.top". A loser starts
      // again, and uses nothing that it read.
      if (top_->compare_exchange_strong(top, top + 1,
                                        order<"deque.steal.take", std::memory_order_seq_cst>,
                                        order<"deque.steal.lose", std::memory_order_relaxed>)) {
        return true;
      }
    }
  }

  bool looks_empty() const noexcept {
    // A hint, which steal() checks.
    const index top = top_->load(order<"deque.look", std::memory_order_relaxed>);
    return top >= bottom_.load(order<"deque.look", std::memory_order_relaxed>);
  }

 private:
  using index = std::int64_t;

  // Only the owner writes it, so the owner's reads race with nothing.
  index own_bottom() const noexcept { return bottom_.load_plain(); }

  Item read(index at) const noexcept {
    // The owner wrote it, and a thief has acquired the bottom.
    return slots_[at & mask_].load(order<"deque.slot.read", std::memory_order_relaxed>);
  }

  // The owner competes for the last item as a thief does.
  bool take_only_item(index top, index last, Item& item) noexcept {
    if (top > last) return false;
    // Releases earlier pops to "deque.steal.top": with this top and an older bottom, a thief would
    // take their items again.
    if (!top_->compare_exchange_strong(top, top + 1,
                                       order<"deque.pop.take", std::memory_order_release>)) {
      return false;
    }
    item = read(last);
    return true;
  }

  padded<atomic<index>> top_;
  atomic<index> bottom_{0};
  atomic<Item>* slots_;
  index mask_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD::stealing
