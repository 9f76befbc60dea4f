// The slots of an epoch domain's readers. Include <fencepost/epoch.hpp> instead.
//
// Slots lie in a chain of blocks that only grows, so a slot never moves. Each block has a word that
// says which of its slots are claimed, and a walk visits only those. Any threads may claim, vacate
// and walk at once.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class epoch_slot_table {
  struct block;

 public:
  struct alignas(padding_size) slot {
    atomic<std::uint64_t> state{0};
    std::size_t depth = 0;  // only its holder uses this
    block* home = nullptr;
  };

  // Visits every slot whose claim happens before it began, and perhaps others.
  class walk {
   public:
    walk() = default;
    explicit walk(const epoch_slot_table& table) noexcept : link_(&table.first_) {}

    // Null at the end.
    slot* current() noexcept {
      while (left_ == 0 && link_ != nullptr) {
        // Acquires a new block from "epoch.block.add".
        block_ = link_->load(order<"epoch.walk.block", std::memory_order_acquire>);
        link_ = block_ != nullptr ? &block_->next : nullptr;
        if (block_ == nullptr) break;
        // Acquires from "epoch.slot.vacate" the sections of a reader that has gone.
        left_ = block_->claimed.load(order<"epoch.walk.claimed", std::memory_order_acquire>);
      }
      return left_ != 0 ? &block_->slots[std::countr_zero(left_)] : nullptr;
    }

    void advance() noexcept { left_ &= left_ - 1; }

   private:
    const atomic<block*>* link_ = nullptr;
    block* block_ = nullptr;
    std::uint64_t left_ = 0;
  };

  epoch_slot_table() = default;
  epoch_slot_table(const epoch_slot_table&) = delete;
  epoch_slot_table& operator=(const epoch_slot_table&) = delete;

  ~epoch_slot_table() {
    for (block* each = first_.load_plain(); each != nullptr;) {
      delete std::exchange(each, each->next.load_plain());
    }
  }

  // Returns the first free slot, or null if a new block was needed and memory has run out.
  slot* try_claim() noexcept {
    atomic<block*>* link = &first_;
    for (std::size_t size = 1;; size = std::min(2 * size, largest_block)) {
      block* const each = follow_or_grow(*link, size);
      if (each == nullptr) return nullptr;
      // A guess, which the update below confirms.
      std::uint64_t taken = each->claimed.load(order<"epoch.slot.look", std::memory_order_relaxed>);
      for (std::size_t index = 0; (index = std::countr_one(taken)) < size;) {
        // Acquires the slot from its last holder's "epoch.slot.vacate".
        taken = each->claimed.fetch_or(bit(index),
                                       order<"epoch.slot.claim", std::memory_order_acquire>);
        if ((taken & bit(index)) == 0) return &each->slots[index];
      }
      link = &each->next;
    }
  }

  static void vacate(slot& own) noexcept {
    // Publishes the holder's sections to "epoch.walk.claimed", and the slot to "epoch.slot.claim".
    own.home->claimed.fetch_and(~bit(&own - own.home->slots.get()),
                                order<"epoch.slot.vacate", std::memory_order_release>);
  }

 private:
  static constexpr std::size_t largest_block = 64;

  struct block {
    std::unique_ptr<slot[]> slots;
    atomic<std::uint64_t> claimed{0};
    atomic<block*> next{nullptr};
  };

  static std::uint64_t bit(std::size_t index) noexcept { return std::uint64_t{1} << index; }

  static block* follow_or_grow(atomic<block*>& link, std::size_t size) noexcept {
    // Acquires the block from "epoch.block.add".
    block* found = link.load(order<"epoch.block.follow", std::memory_order_acquire>);
    if (found != nullptr) return found;
    std::unique_ptr<block> fresh(new (std::nothrow) block);
    if (fresh != nullptr) fresh->slots.reset(new (std::nothrow) slot[size]);
    if (fresh == nullptr || fresh->slots == nullptr) return nullptr;
    for (std::size_t index = 0; index < size; ++index) fresh->slots[index].home = fresh.get();
    // Publishes the block, or acquires the one that another thread has added first.
    const bool added = link.compare_exchange_strong(
        found, fresh.get(), order<"epoch.block.add", std::memory_order_acq_rel>);
    return added ? fresh.release() : found;
  }

  atomic<block*> first_{nullptr};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
