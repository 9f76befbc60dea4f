// One writer's buffer, and the pos/top protocol that lets a flusher drain it meanwhile.
//
//   0 ... flushed ... top ... committed ... pos ... the unfinished event, then free ... capacity
//
// The owner writes beyond pos without any atomic, and commits by one release store. Whoever takes
// committed bytes out first locks the buffer, by swapping top for a sentinel: the flusher to
// advance top, or the owner to rewind both to zero. So a commit never waits, and pos goes back only
// under the lock. One thread at a time is the owner; any number may flush.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <limits>
#include <memory>
#include <new>
#include <utility>

#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class alignas(padding_size) event_buffer {
 public:
  // Null if memory has run out.
  static std::unique_ptr<event_buffer> try_create(std::size_t capacity) noexcept {
    std::unique_ptr<std::byte[]> storage(new (std::nothrow) std::byte[capacity]);
    if (!storage) return nullptr;
    return std::unique_ptr<event_buffer>(new (std::nothrow)
                                             event_buffer(std::move(storage), capacity));
  }

  // Whether the caller became the owner.
  bool try_claim() noexcept {
    // Acquires pos, and the bytes beyond it, from "events.buffer.vacate". Releases the caller's own
    // earlier vacating, so that a search that finds this buffer taken finds that one free.
    return !claimed_.exchange(true, order<"events.buffer.claim", std::memory_order_acq_rel>);
  }

  // Committed bytes stay for the flusher.
  void vacate() noexcept {
    // Publishes this owner's writes to "events.buffer.claim".
    claimed_.store(false, order<"events.buffer.vacate", std::memory_order_release>);
  }

  // For the owner, who may touch those from pos() on.
  cells<std::byte>& bytes() noexcept { return bytes_; }

  // For the owner.
  std::size_t pos() const noexcept {
    // Only owners write it.
    return pos_.load(order<"events.owner.pos", std::memory_order_relaxed>);
  }

  // For the owner: the bytes up to `end` are whole events.
  void commit(std::size_t end) noexcept {
    // Publishes them, and what the owner did before, to "events.flush.pos".
    pos_.store(end, order<"events.commit", std::memory_order_release>);
  }

  // Calls `take(bytes, first, count)` under the lock with the committed bytes, which may be none.
  template <class Take>
  void flush(Take&& take) noexcept {
    std::size_t top = locked;
    spin_until([&] {
      // Acquires from "events.rewind.unlock", or the load below could see a pos from before it.
      top = top_.exchange(locked, order<"events.flush.lock", std::memory_order_acquire>);
      return top != locked;
    });
    // Acquires the events from "events.commit". Read before the lock, it could predate a rewind.
    const std::size_t end = pos_.load(order<"events.flush.pos", std::memory_order_acquire>);
    take(bytes_, top, end - top);
    // Publishes to "events.rewind.lock" that these bytes have been read, and may be overwritten.
    top_.store(end, order<"events.flush.unlock", std::memory_order_release>);
  }

  // For the owner: offers the committed bytes, if any, to `take(bytes, first, count)`, and slides
  // the `unfinished` bytes beyond them to the front. If `take` returns false so does this, and
  // nothing has changed.
  template <class Take>
  bool rewind(std::size_t unfinished, Take&& take) noexcept {
    std::size_t top = locked;
    spin_until([&] {
      // Acquires the end of the flusher's reads from "events.flush.unlock".
      top = top_.exchange(locked, order<"events.rewind.lock", std::memory_order_acquire>);
      return top != locked;
    });
    const std::size_t end = pos();
    assert(top <= end);
    const bool emptied = top == end || take(bytes_, top, end - top);
    // The unlock publishes it.
    if (emptied) pos_.store(0, order<"events.rewind.pos", std::memory_order_relaxed>);
    // Publishes the new pos, and what `take` did, to "events.flush.lock".
    top_.store(emptied ? 0 : top, order<"events.rewind.unlock", std::memory_order_release>);
    if (emptied) bytes_.copy(0, bytes_, end, unfinished);
    return emptied;
  }

 private:
  static constexpr std::size_t locked = std::numeric_limits<std::size_t>::max();

  event_buffer(std::unique_ptr<std::byte[]> storage, std::size_t capacity) noexcept
      : storage_(std::move(storage)), bytes_(storage_.get(), capacity) {}

  std::unique_ptr<std::byte[]> storage_;
  cells<std::byte> bytes_;
  atomic<std::size_t> pos_{0};
  atomic<std::size_t> top_{0};
  atomic<bool> claimed_{false};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
