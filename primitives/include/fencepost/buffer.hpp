// A fixed-size buffer of entries, and a private list of buffers.
//
// Neither synchronises. Each has one owner at a time, and any number of threads may read one that
// nobody is changing. They pass between threads through <fencepost/buffer_allocator.hpp> and
// <fencepost/buffer_queue.hpp>.
#pragma once

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <limits>
#include <memory_resource>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include <fencepost/failure.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Entry>
class buffer_allocator;
template <class Entry>
class buffer_writer;
template <class Entry>
class queue_set;

// One block: a link, an index, and then the slots. It fills downwards, so that the test for a full
// buffer is a test for zero. Entry is any trivially copyable type with a default value.
template <class Entry = void*>
class buffer : public stack_node<buffer<Entry>> {
 public:
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  std::size_t capacity() const noexcept { return slots_.size(); }
  std::size_t size() const noexcept { return capacity() - index_.get(); }
  bool empty() const noexcept { return size() == 0; }
  bool full() const noexcept { return index_.get() == 0; }

  // Returns false, and changes nothing, if the buffer is full.
  [[nodiscard]] bool try_push(Entry entry) noexcept {
    const std::size_t index = index_.get();
    if (index == 0) return false;
    slots_.set(index - 1, entry);
    index_.set(index - 1);
    return true;
  }

  // Removes and returns the newest entry. The buffer must not be empty.
  Entry pop() noexcept {
    assert(!empty());
    const std::size_t index = index_.get();
    index_.set(index + 1);
    return slots_.get(index);
  }

  // Removes the entries for which unwanted(Entry) is true. The others keep their order.
  template <class Predicate>
  void erase_if(Predicate&& unwanted) {
    std::size_t kept = capacity();
    for_each([&](Entry entry) {
      if (!unwanted(entry)) slots_.set(--kept, entry);
    });
    index_.set(kept);
  }

  void clear() noexcept { index_.set(capacity()); }

  // Position 0 is the oldest entry.
  Entry operator[](std::size_t position) const noexcept {
    assert(position < size());
    return slots_.get(capacity() - 1 - position);
  }

  // Calls visit(Entry), oldest first.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    const std::size_t newest = index_.get();
    for (std::size_t slot = capacity(); slot != newest; --slot) visit(slots_.get(slot - 1));
  }

  // The size of one buffer's block. Throws std::invalid_argument if the capacity is zero, or too
  // large for any block.
  static std::size_t bytes_for(std::size_t capacity) {
    constexpr std::size_t largest_block = std::numeric_limits<std::ptrdiff_t>::max();
    constexpr std::size_t limit = (largest_block - header_size()) / entry_size;
    if (capacity == 0 || capacity > limit) {
      detail::fail<std::invalid_argument>("buffer: capacity is " + std::to_string(capacity) +
                                          ", and must be from 1 to " + std::to_string(limit));
    }
    return block_size(capacity);
  }

 private:
  friend class buffer_allocator<Entry>;
  friend class buffer_writer<Entry>;

  static constexpr std::size_t entry_size = sizeof(Entry);

  static constexpr std::size_t alignment() { return std::max(alignof(buffer), alignof(Entry)); }
  static constexpr std::size_t header_size() {
    return (sizeof(buffer) + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry);
  }
  static std::size_t block_size(std::size_t capacity) noexcept {
    return header_size() + capacity * entry_size;
  }

  static buffer* create(void* block, std::size_t capacity) {
    return ::new (block) buffer(static_cast<std::byte*>(block) + header_size(), capacity);
  }

  static void destroy(buffer* unused, std::pmr::memory_resource& memory) noexcept {
    const std::size_t bytes = block_size(unused->capacity());
    unused->~buffer();
    memory.deallocate(unused, bytes, alignment());
  }

  buffer(void* storage, std::size_t capacity) : index_(capacity), slots_(storage, capacity) {}
  ~buffer() = default;

  cell<std::size_t> index_;  // entries occupy [index_, capacity)
  cells<Entry> slots_;
};

// A chain of buffers that knows its tail and how many entries it holds. It cannot free them: merge
// it into a queue_set, or release it to the allocator.
template <class Entry = void*>
class [[nodiscard]] buffer_list {
 public:
  buffer_list() = default;
  buffer_list(buffer_list&& other) noexcept { swap(other); }
  // Requires that this list is empty, or its buffers would be lost.
  buffer_list& operator=(buffer_list&& other) noexcept {
    assert(empty());
    swap(other);
    return *this;
  }

  bool empty() const noexcept { return head_ == nullptr; }
  std::size_t entries() const noexcept { return entries_; }
  const buffer<Entry>* head() const noexcept { return head_; }
  const buffer<Entry>* tail() const noexcept { return tail_; }

  // The buffer must not change while it is in the list.
  void push_front(buffer<Entry>* added) noexcept {
    assert(added != nullptr);
    added->set_next(head_);
    if (empty()) tail_ = added;
    head_ = added;
    entries_ += added->size();
  }

  // Returns null if the list is empty.
  [[nodiscard]] buffer<Entry>* pop_front() noexcept {
    if (empty()) return nullptr;
    buffer<Entry>* removed = std::exchange(head_, head_->next());
    removed->set_next(nullptr);
    if (empty()) tail_ = nullptr;
    entries_ -= removed->size();
    return removed;
  }

  // Calls visit(Entry) for each entry of each buffer, from the head on.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for (const buffer<Entry>* each = head_; each != nullptr; each = each->next()) {
      each->for_each(visit);
    }
  }

 private:
  friend class buffer_allocator<Entry>;
  friend class queue_set<Entry>;

  buffer_list(buffer<Entry>* head, buffer<Entry>* tail, std::size_t entries) noexcept
      : head_(head), tail_(tail), entries_(entries) {}

  void swap(buffer_list& other) noexcept {
    std::swap(head_, other.head_);
    std::swap(tail_, other.tail_);
    std::swap(entries_, other.entries_);
  }

  buffer<Entry>* head_ = nullptr;
  buffer<Entry>* tail_ = nullptr;
  std::size_t entries_ = 0;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
