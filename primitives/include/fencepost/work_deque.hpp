// A work-stealing deque: its owner pushes and pops at one end, and thieves take from the other.
//
// One thread at a time is the owner. Any threads may call steal() and looks_empty() at any time.
// Items are trivially copyable and have at most 8 bytes, as pointers and indices do.
//
//  - Each item that is pushed is returned by exactly one pop() or steal().
//  - What the owner did before a push happens before whatever follows the steal of that item.
//  - Items that do not fit wait in an overflow stack, which thieves cannot see. Each pop() first
//    moves as many of them as fit to where they can be stolen.
//  - While nothing overflows, pop() returns the newest item and steal() the oldest.
//  - No call waits for another thread, and only an overflow allocates.
#pragma once

#include <bit>
#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>
#include <fencepost/work_stealing/bounded_deque.hpp>
#include <fencepost/work_stealing/overflow_stack.hpp>

namespace fencepost {

struct work_deque_options {
  // How many items thieves can see: a power of two.
  std::size_t capacity = 1024;
  // How many more may wait in the overflow stack. With 0, a push never allocates.
  std::size_t max_overflow = std::numeric_limits<std::size_t>::max();
};

namespace detail {

inline std::size_t checked_deque_capacity(std::size_t capacity) {
  if (!std::has_single_bit(capacity)) {
    fail<std::invalid_argument>("work deque: the capacity must be a power of two, not " +
                                std::to_string(capacity));
  }
  return capacity;
}

// Null if memory has run out, or no array can be so large.
template <class T>
std::unique_ptr<T[]> try_make_array(std::size_t rows, std::size_t columns = 1) {
  constexpr std::size_t most = std::numeric_limits<std::ptrdiff_t>::max() / 2 / sizeof(T);
  if (rows > most / columns) return nullptr;
  return std::unique_ptr<T[]>(new (std::nothrow) T[rows * columns]);
}

}  // namespace detail

inline namespace FENCEPOST_BUILD {

template <class Item = void*>
class work_deque {
 public:
  // Throws std::invalid_argument for a bad capacity, and std::bad_alloc.
  explicit work_deque(const work_deque_options& options = {})
      : owned_(allocate(options.capacity)),
        overflow_(options.max_overflow),
        ring_({owned_.get(), options.capacity}) {}

  // Uses the caller's slots, which must outlive it, and so cannot run out of memory.
  explicit work_deque(std::span<atomic<Item>> slots,
                      std::size_t max_overflow = work_deque_options{}.max_overflow)
      : overflow_(max_overflow), ring_(slots.first(detail::checked_deque_capacity(slots.size()))) {}

  std::size_t capacity() const noexcept { return ring_.capacity(); }

  // For the owner.

  // Throws std::bad_alloc where try_push() would return false.
  void push(Item item) {
    if (!try_push(item)) detail::fail_for_memory();
  }

  // False, with nothing changed, if the overflow stack is needed and cannot grow.
  [[nodiscard]] bool try_push(Item item) noexcept {
    if (ring_.try_push(item)) [[likely]] {
      return true;
    }
    return overflow_.try_push(item);
  }

  // Returns nothing only if the deque and its overflow stack are empty.
  [[nodiscard]] std::optional<Item> pop() noexcept {
    Item item{};
    if (!pop_overflow(item) && !ring_.pop(item)) return std::nullopt;
    return item;
  }

  std::size_t overflow_size() const noexcept { return overflow_.size(); }

  // For any thread.

  // Returns nothing if it found no item that can be stolen. After a lost race it tries again.
  [[nodiscard]] std::optional<Item> steal() noexcept {
    Item item{};
    if (!ring_.steal(item)) return std::nullopt;
    return item;
  }

  // Whether steal() would find nothing: exact while the deque is not changing, and a hint
  // otherwise.
  bool looks_empty() const noexcept { return ring_.looks_empty(); }

 private:
  static std::unique_ptr<atomic<Item>[]> allocate(std::size_t capacity) {
    auto slots = detail::try_make_array<atomic<Item>>(detail::checked_deque_capacity(capacity));
    if (slots == nullptr) detail::fail_for_memory();
    return slots;
  }

  // Moves items to the ring until it is full, and takes the next, or else the last.
  bool pop_overflow(Item& item) noexcept {
    if (overflow_.empty()) return false;
    do {
      item = overflow_.pop();
    } while (!overflow_.empty() && ring_.try_push(item));
    return true;
  }

  std::unique_ptr<atomic<Item>[]> owned_;
  detail::overflow_stack<Item> overflow_;
  stealing::bounded_deque<Item> ring_;
};

}  // namespace FENCEPOST_BUILD
}  // namespace fencepost
