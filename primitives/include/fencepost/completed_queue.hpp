// Mutators publish full buffers while collector threads take them: the queue of concurrent SATB
// marking and of concurrent refinement.
//
// Any threads may make any call at once. What a thread wrote before it published a buffer happens
// before what the buffer's taker does next, and each buffer has one taker. Buffers are taken oldest
// first. Publishing is lock-free and never waits. Takers take turns under a spin lock,
// which is why there is no ABA: a taken buffer may be refilled and published again at once. Under
// the lock, a taker now and then reverses all the buffers that have been published since.
//
// entries() never falls short of the entries in the queue, and is exact at quiescence. A thread in
// wait_for_work() is woken whenever it passes the wake threshold.
#pragma once

#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <utility>

#include <fencepost/buffer.hpp>
#include <fencepost/buffer_allocator.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

template <class Entry = void*>
struct completed_queue_options {
  // With more entries than this, wait_for_work() returns.
  std::size_t wake_threshold = 0;
  // With more than this, a mutator_log calls `assist` in place of publishing a full buffer.
  std::size_t assist_threshold = std::numeric_limits<std::size_t>::max();

  // A mutator_log calls both on its own thread. Neither may throw, or log to that mutator_log.
  std::function<void(const buffer<Entry>&)> assist{};
  // Sees each buffer that a mutator_log completes, and may remove entries. One that it leaves at
  // most half full goes on being filled.
  std::function<void(buffer<Entry>&)> on_completed{};
};

template <class Entry = void*>
class completed_queue {
 public:
  using options_type = completed_queue_options<Entry>;

  // The queue holds buffers of this allocator only, which must outlive it. Throws
  // std::invalid_argument if there is an assist_threshold but no assist.
  explicit completed_queue(buffer_allocator<Entry>& allocator, options_type options = {})
      : allocator_(allocator), options_(std::move(options)) {
    if (options_.assist_threshold != options_type{}.assist_threshold && !options_.assist) {
      detail::fail<std::invalid_argument>("completed_queue: assist_threshold needs an assist");
    }
  }

  completed_queue(const completed_queue&) = delete;
  completed_queue& operator=(const completed_queue&) = delete;
  ~completed_queue() { allocator_.release(take_all()); }

  buffer_allocator<Entry>& allocator() const noexcept { return allocator_; }
  const options_type& options() const noexcept { return options_; }

  std::size_t entries() const noexcept {
    // A hint: no buffer is reached through it.
    return entries_.load(order<"completed.count.read", std::memory_order_relaxed>);
  }
  bool empty() const noexcept { return entries() == 0; }

  // The buffer must have an entry.
  void publish(buffer<Entry>* completed) noexcept {
    const bool passes_threshold = count_in(*completed);
    push(completed);
    if (passes_threshold) signal();
  }

  // Returns the oldest buffer, or null if there is none.
  [[nodiscard]] buffer<Entry>* take() noexcept {
    lock();
    if (oldest_.get() == nullptr) oldest_.set(reversed(take_published()));
    buffer<Entry>* const taken = oldest_.get();
    if (taken != nullptr) oldest_.set(taken->next());
    unlock();
    if (taken == nullptr) return nullptr;
    taken->set_next(nullptr);
    // The taker has acquired the "completed.count.add" that counted these entries.
    entries_.fetch_sub(taken->size(), order<"completed.count.take", std::memory_order_relaxed>);
    return taken;
  }

  // For a taker that has to stop: the buffer, with the entries that are left, will be taken next.
  void put_back(buffer<Entry>* unfinished) noexcept {
    const bool passes_threshold = count_in(*unfinished);
    lock();
    unfinished->set_next(oldest_.get());
    oldest_.set(unfinished);
    unlock();
    if (passes_threshold) signal();
  }

  // Takes buffers until it finds none. To abandon them, release the list to the allocator.
  buffer_list<Entry> take_all() noexcept {
    buffer_list<Entry> all;
    while (buffer<Entry>* const taken = take()) all.push_front(taken);
    return all;
  }

  // Blocks until there are more entries than the wake threshold. Returns false once the queue has
  // been closed.
  [[nodiscard]] bool wait_for_work() noexcept {
    for (;;) {
      // Acquires from "completed.signal" the count that caused it.
      const std::uint32_t seen =
          signals_->load(order<"completed.wait.look", std::memory_order_acquire>);
      if ((seen & closed) != 0) return false;
      if (entries() > options_.wake_threshold) return true;
      // Nothing is read before the load above runs again.
      signals_->wait(seen, order<"completed.wait.sleep", std::memory_order_relaxed>);
    }
  }

  // Ends every wait_for_work(), now and later. The other calls go on working.
  void close() noexcept {
    // It publishes nothing.
    signals_->fetch_or(closed, order<"completed.close", std::memory_order_relaxed>);
    signals_->notify_all();
  }

 private:
  static constexpr std::uint32_t closed = 1;
  static constexpr std::uint32_t one_signal = 2;

  void push(buffer<Entry>* completed) noexcept {
    // A guess that the CAS confirms, and that is never dereferenced.
    buffer<Entry>* below = newest_.load(order<"completed.publish.look", std::memory_order_relaxed>);
    do {
      completed->set_next(below);
      // Publishes the buffer to "completed.take".
    } while (!newest_.compare_exchange_weak(below, completed,
                                            order<"completed.publish", std::memory_order_release>));
  }

  buffer<Entry>* take_published() noexcept {
    // Acquires every buffer of the chain from "completed.publish".
    return newest_.exchange(nullptr, order<"completed.take", std::memory_order_acquire>);
  }

  static buffer<Entry>* reversed(buffer<Entry>* newest) noexcept {
    buffer<Entry>* oldest = nullptr;
    while (newest != nullptr) {
      buffer<Entry>* const moved = std::exchange(newest, newest->next());
      moved->set_next(std::exchange(oldest, moved));
    }
    return oldest;
  }

  // Returns whether these entries take the count past the wake threshold.
  bool count_in(const buffer<Entry>& added) noexcept {
    assert(!added.empty());
    // Whatever hands the buffer on orders this before "completed.count.take": no underflow.
    const std::size_t before =
        entries_.fetch_add(added.size(), order<"completed.count.add", std::memory_order_relaxed>);
    return before <= options_.wake_threshold && before + added.size() > options_.wake_threshold;
  }

  void signal() noexcept {
    // Publishes the count to "completed.wait.look".
    signals_->fetch_add(one_signal, order<"completed.signal", std::memory_order_release>);
    signals_->notify_all();
  }

  void lock() noexcept {
    // Acquires the takers' list from "completed.unlock".
    spin_until([&] {
      return !taking_.exchange(true, order<"completed.lock", std::memory_order_acquire>);
    });
  }

  void unlock() noexcept {
    // Publishes the takers' list, with its buffers' entries, to "completed.lock".
    taking_.store(false, order<"completed.unlock", std::memory_order_release>);
  }

  buffer_allocator<Entry>& allocator_;
  const options_type options_;
  padded<atomic<std::uint32_t>> signals_;
  // Each publish and each take uses all that follows, so it shares one cache line.
  alignas(padding_size) atomic<buffer<Entry>*> newest_{nullptr};
  atomic<std::size_t> entries_{0};
  atomic<bool> taking_{false};
  cell<buffer<Entry>*> oldest_{nullptr};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
