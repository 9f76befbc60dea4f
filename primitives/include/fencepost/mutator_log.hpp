// One mutator's log, which publishes each full buffer to a completed_queue when it needs the next.
//
// It serves one thread at a time. At a safepoint, the collector may flush or abandon it: whatever
// stops and restarts the mutator orders that. No call waits for another thread, unless memory has
// run out.
#pragma once

#include <cstddef>
#include <stdexcept>

#include <fencepost/buffer_allocator.hpp>
#include <fencepost/buffers/writer.hpp>
#include <fencepost/completed_queue.hpp>
#include <fencepost/failure.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Entry = void*>
class mutator_log {
 public:
  using handle = typename buffer_allocator<Entry>::handle;

  // Both must outlive the log, and stay where they are. Throws std::invalid_argument if their
  // allocators differ.
  mutator_log(completed_queue<Entry>& shared, handle& buffers)
      : shared_(shared), buffers_(buffers) {
    if (&shared.allocator() != &buffers.allocator()) {
      detail::fail<std::invalid_argument>(
          "mutator_log: the queue and the handle have different allocators");
    }
  }

  mutator_log(const mutator_log&) = delete;
  mutator_log& operator=(const mutator_log&) = delete;
  ~mutator_log() { flush(); }

  // If memory has run out, this entry is not logged and every earlier one still is. The first form
  // then throws std::bad_alloc.
  void log(Entry entry) {
    if (!try_log(entry)) detail::fail_for_memory();
  }
  [[nodiscard]] bool try_log(Entry entry) {
    return writer_.try_write(entry, [this] { return make_room(); });
  }

  // How many entries have been logged and not yet published.
  std::size_t entries() const noexcept { return writer_.size(); }

  // Publishes the partial buffer, without allocating or assisting.
  void flush() noexcept {
    buffer<Entry>* const partial = finish();
    if (partial == nullptr) return;
    partial->empty() ? buffers_.release(partial) : shared_.publish(partial);
  }

  // Drops the entries that have not been published.
  void abandon() noexcept {
    if (buffer<Entry>* const partial = writer_.finish()) buffers_.release(partial);
  }

 private:
  buffer<Entry>* finish() noexcept {
    buffer<Entry>* const finished = writer_.finish();
    if (finished != nullptr && shared_.options().on_completed)
      shared_.options().on_completed(*finished);
    return finished;
  }

  [[gnu::noinline]] bool make_room() {
    buffer<Entry>* next = finish();
    const bool is_mostly_full = next != nullptr && next->size() > next->capacity() / 2;
    if (is_mostly_full && shared_.options().assist &&
        shared_.entries() > shared_.options().assist_threshold) {
      shared_.options().assist(*next);
      next->clear();
    } else if (is_mostly_full) {
      shared_.publish(next);
      next = nullptr;
    }
    if (next == nullptr) next = buffers_.try_allocate();
    if (next != nullptr) writer_.start(next);
    return next != nullptr;
  }

  buffer_writer<Entry> writer_;
  completed_queue<Entry>& shared_;
  handle& buffers_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
