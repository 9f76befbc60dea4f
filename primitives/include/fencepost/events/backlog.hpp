// Where committed events wait for the flusher once their writer needs its buffer back.
//
// Blocks come from the heap, within a budget of bytes. Any number of threads may call anything at
// once. What a thread wrote to a block before add() happens before take_all() returns that block.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <new>
#include <utility>

#include <fencepost/intrusive_stack.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class event_backlog {
 public:
  struct block : stack_node<block> {
    block(std::unique_ptr<std::byte[]> memory, std::size_t capacity) noexcept
        : storage(std::move(memory)), bytes(storage.get(), capacity) {}

    std::unique_ptr<std::byte[]> storage;
    cells<std::byte> bytes;
    cell<std::size_t> used{0};
  };
  using block_ptr = std::unique_ptr<block>;

  explicit event_backlog(std::size_t budget) : free_{budget} {}

  event_backlog(const event_backlog&) = delete;
  event_backlog& operator=(const event_backlog&) = delete;

  ~event_backlog() {
    for (block* next = blocks_.top(); next != nullptr;) delete std::exchange(next, next->next());
  }

  // A block of `least` to `most` bytes, of which the caller has already paid for `paid`, fewer than
  // `least`. Null if the budget or the heap is exhausted. The caller refunds it after use.
  block_ptr borrow(std::size_t least, std::size_t most, std::size_t paid = 0) noexcept {
    const std::size_t charged = charge(least - paid, most - paid);
    if (charged == 0) return nullptr;
    const std::size_t capacity = paid + charged;
    std::unique_ptr<std::byte[]> storage(new (std::nothrow) std::byte[capacity]);
    block_ptr made(storage ? new (std::nothrow) block(std::move(storage), capacity) : nullptr);
    if (!made) refund(charged);
    return made;
  }

  void refund(std::size_t bytes) noexcept {
    // Only a number: the memory itself goes through the heap.
    if (bytes != 0) free_->fetch_add(bytes, order<"events.refund", std::memory_order_relaxed>);
  }

  void add(block_ptr filled, std::size_t used) noexcept {
    filled->used.set(used);
    blocks_.push(filled.release());
  }

  // The caller's chain, oldest first.
  [[nodiscard]] block* take_all() noexcept {
    block* oldest = nullptr;
    for (block* next = blocks_.pop_all(); next != nullptr;) {
      block* each = std::exchange(next, next->next());
      each->set_next(std::exchange(oldest, each));
    }
    return oldest;
  }

 private:
  std::size_t charge(std::size_t least, std::size_t most) noexcept {
    // Both are relaxed for the reason given at "events.refund".
    std::size_t left = free_->load(order<"events.charge.load", std::memory_order_relaxed>);
    while (left >= least) {
      const std::size_t taken = std::min(left, most);
      if (free_->compare_exchange_weak(left, left - taken,
                                       order<"events.charge", std::memory_order_relaxed>)) {
        return taken;
      }
    }
    return 0;
  }

  intrusive_stack<block> blocks_;
  padded<atomic<std::size_t>> free_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
