// The buffer that one thread is filling. Include <fencepost/buffer_queue.hpp> or
// <fencepost/mutator_log.hpp> instead.
#pragma once

#include <cstddef>
#include <utility>

#include <fencepost/buffer.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

// It keeps the buffer's index, which is zero without a buffer, so that logging has one test.
template <class Entry>
class buffer_writer {
 public:
  std::size_t size() const noexcept {
    return current_ != nullptr ? current_->capacity() - index_ : 0;
  }

  // If there is no room it calls make_room(), which calls start() or returns false.
  template <class Refill>
  bool try_write(Entry entry, Refill&& make_room) {
    if (index_ == 0 && !make_room()) [[unlikely]]
      return false;
    // The index is stored last, so that a loop can keep it in a register even if entries may alias
    // it.
    const std::size_t index = index_ - 1;
    cells<Entry>::set_at(slots_, index, entry);
    index_ = index;
    return true;
  }

  // The buffer must have room.
  void start(buffer<Entry>* next) noexcept {
    current_ = next;
    slots_ = next->slots_.data();
    index_ = next->index_.get();
  }

  // Returns the buffer with its entries, or null.
  buffer<Entry>* finish() noexcept {
    if (current_ != nullptr) current_->index_.set(std::exchange(index_, 0));
    return std::exchange(current_, nullptr);
  }

 private:
  std::size_t index_ = 0;
  Entry* slots_ = nullptr;
  buffer<Entry>* current_ = nullptr;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
