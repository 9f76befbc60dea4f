// One thread's stack, which grows without throwing. Include <fencepost/work_deque.hpp> instead.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <cstdlib>
#include <limits>

namespace fencepost::detail {

// Items are trivially copyable. The memory is kept until the stack is destroyed.
template <class Item>
class overflow_stack {
 public:
  explicit overflow_stack(std::size_t limit) noexcept : limit_(std::min(limit, most_items)) {}
  overflow_stack(const overflow_stack&) = delete;
  overflow_stack& operator=(const overflow_stack&) = delete;
  ~overflow_stack() { std::free(items_); }

  bool empty() const noexcept { return size_ == 0; }
  std::size_t size() const noexcept { return size_; }

  // False, with nothing changed, at the limit or if memory has run out.
  bool try_push(Item item) noexcept {
    if (size_ == room_ && !grow()) return false;
    items_[size_++] = item;
    return true;
  }

  Item pop() noexcept {
    assert(!empty());
    return items_[--size_];
  }

 private:
  static constexpr std::size_t first_room = 64;
  static constexpr std::size_t most_items =
      std::numeric_limits<std::ptrdiff_t>::max() / sizeof(Item);

  [[gnu::noinline]] bool grow() noexcept {
    if (room_ == limit_) return false;
    const std::size_t room = std::min(std::max(2 * room_, first_room), limit_);
    void* moved = std::realloc(items_, room * sizeof(Item));
    if (moved == nullptr) return false;
    items_ = static_cast<Item*>(moved);
    room_ = room;
    return true;
  }

  Item* items_ = nullptr;
  std::size_t size_ = 0;
  std::size_t room_ = 0;
  std::size_t limit_;
};

}  // namespace fencepost::detail
