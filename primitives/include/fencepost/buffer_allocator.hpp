// Recycles fixed-size buffers between threads.
//
// Any number of threads may call the allocator at once, each with a handle of its own. A buffer has
// one owner at a time, and what an owner did to it before releasing it happens before what the next
// owner does. Reusing a buffer is lock-free. A release that starts a transfer waits for other
// threads to finish the allocator call that they are in, and never for their own code.
//
// A released buffer goes to the handle's cache or, if that is full, to the active one of two
// pending lists. It cannot go straight to the free stack, where a slow pop that remembers it would
// suffer ABA. Pops and additions to a pending list run in read sections, and a transfer
//   1. makes the other pending list the active one;
//   2. waits a grace period, so that additions to the old list have finished;
//   3. waits another, so that every pop that saw one of its buffers on top has finished;
//   4. prepends the old list to the free stack.
// One grace period cannot do both jobs. A pop may begin just after its slot was polled, and lose
// its buffer to a thread that still sees the old list as active and releases the buffer there.
#pragma once

#include <array>
#include <atomic>
#include <cassert>
#include <cstddef>
#include <memory_resource>
#include <new>
#include <stdexcept>
#include <string>
#include <utility>

#include <fencepost/buffer.hpp>
#include <fencepost/epoch.hpp>
#include <fencepost/intrusive_stack.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

struct buffer_allocator_options {
  static constexpr std::size_t cache_limit = 32;

  std::size_t capacity = 256;           // entries in each buffer
  std::size_t max_handles = 64;         // a transfer's cost grows with it
  std::size_t cache_size = 8;           // buffers that each handle keeps, up to cache_limit
  std::size_t transfer_threshold = 10;  // a release that leaves more pending starts a transfer
  // Where buffers come from. It must be thread-safe, and outlive the allocator.
  std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
};

template <class Entry = void*>
class buffer_allocator {
 public:
  using buffer_type = buffer<Entry>;
  class handle;

  // Throws std::invalid_argument, naming the option that is out of range.
  explicit buffer_allocator(const buffer_allocator_options& options = {})
      : options_(validated(options)), epochs_(options.max_handles) {}

  buffer_allocator(const buffer_allocator&) = delete;
  buffer_allocator& operator=(const buffer_allocator&) = delete;

  // Requires that every handle is gone. Frees the buffers that were released.
  ~buffer_allocator() {
    destroy_chain(free_.top());
    for (padded<pending_list>& list : pending_) destroy_chain(list->head.load_plain());
  }

  const buffer_allocator_options& options() const noexcept { return options_; }

  // Adds new buffers to the free stack. If memory runs out, those already added stay.
  void reserve(std::size_t buffers) {
    for (; buffers != 0; --buffers) {
      buffer_type* fresh = create();
      make_free(fresh, fresh, 1);
    }
  }

  // Makes the pending buffers free, however few they are. Returns false, at once, if another
  // transfer is running.
  bool transfer() noexcept {
    // Acquires the last transfer's choice of list, and its reset, from "allocator.transfer.unlock".
    if (transferring_->exchange(true,
                                order<"allocator.transfer.lock", std::memory_order_acquire>)) {
      return false;
    }
    const unsigned old = active_->load_plain();
    // Publishes the last transfer's reset of that list to "allocator.release.active".
    active_->store(1 - old, order<"allocator.transfer.flip", std::memory_order_release>);
    epochs_.synchronize();  // additions to the old list
    epochs_.synchronize();  // pops that remember its buffers
    free_pending(*pending_[old]);
    // Publishes this transfer to the next "allocator.transfer.lock".
    transferring_->store(false, order<"allocator.transfer.unlock", std::memory_order_release>);
    return true;
  }

  // Gives the list's buffers back to the memory resource, after a grace period: a losing pop may
  // still be reading their links.
  void dispose(buffer_list<Entry> unwanted) noexcept {
    if (unwanted.empty()) return;
    epochs_.synchronize();
    destroy_chain(unwanted.head_);
  }

  // These two are exact at quiescence, and otherwise hints. Neither counts cached buffers.
  std::size_t free_count() const noexcept {
    // A statistic: no buffer is reached through it.
    return free_count_->load(order<"allocator.free_count.read", std::memory_order_relaxed>);
  }

  std::size_t pending_count() const noexcept {
    std::size_t buffers = 0;
    for (const padded<pending_list>& list : pending_) {
      // A statistic: no buffer is reached through it.
      buffers += list->count.load(order<"allocator.pending.read", std::memory_order_relaxed>);
    }
    return buffers;
  }

 private:
  // Only the transfer reads the links, after a grace period, so an addition may link late.
  struct pending_list {
    atomic<buffer_type*> head{nullptr};
    atomic<std::size_t> count{0};
    cell<buffer_type*> tail{nullptr};
  };

  static const buffer_allocator_options& validated(const buffer_allocator_options& options) {
    buffer_type::bytes_for(options.capacity);
    if (options.cache_size > buffer_allocator_options::cache_limit) {
      throw std::invalid_argument("buffer_allocator: cache_size is " +
                                  std::to_string(options.cache_size) + ", and must be at most " +
                                  std::to_string(buffer_allocator_options::cache_limit));
    }
    if (options.memory == nullptr) throw std::invalid_argument("buffer_allocator: memory is null");
    return options;
  }

  buffer_type* create() { return buffer_type::create(options_.capacity, *options_.memory); }

  void destroy_chain(buffer_type* first) noexcept {
    while (first != nullptr) {
      buffer_type::destroy(std::exchange(first, first->next()), *options_.memory);
    }
  }

  void make_free(buffer_type* first, buffer_type* last, std::size_t buffers) noexcept {
    // "stack.push.publish" orders this before "allocator.free_count.take": no underflow.
    free_count_->fetch_add(buffers, order<"allocator.free_count.add", std::memory_order_relaxed>);
    free_.prepend(first, last);
  }

  buffer_type* pop_free(epoch_domain::handle& reader) noexcept {
    const read_section section(reader);
    buffer_type* popped = free_.pop();
    if (popped == nullptr) return nullptr;
    // The pop has acquired the "allocator.free_count.add" that counted this buffer.
    free_count_->fetch_sub(1, order<"allocator.free_count.take", std::memory_order_relaxed>);
    return popped;
  }

  // Returns how many buffers the list now holds.
  std::size_t add_pending(epoch_domain::handle& reader, buffer_type* first, buffer_type* last,
                          std::size_t buffers) noexcept {
    const read_section section(reader);
    // Acquires the emptied list from "allocator.transfer.flip".
    const unsigned active =
        active_->load(order<"allocator.release.active", std::memory_order_acquire>);
    pending_list& list = *pending_[active];
    // Not dereferenced here; "epoch.leave" publishes the chain to the transfer.
    buffer_type* displaced =
        list.head.exchange(first, order<"allocator.pending.head", std::memory_order_relaxed>);
    last->set_next(displaced);
    if (displaced == nullptr) list.tail.set(last);
    // Here it only decides when to transfer; "epoch.leave" publishes it for the exact total.
    return buffers +
           list.count.fetch_add(buffers, order<"allocator.pending.add", std::memory_order_relaxed>);
  }

  void free_pending(pending_list& list) noexcept {
    buffer_type* first = list.head.load_plain();
    if (first == nullptr) return;
    const std::size_t buffers = list.count.load_plain();
    list.head.store_plain(nullptr);
    // Atomic only for the sake of "allocator.pending.read"; the next flip publishes it.
    list.count.store(0, order<"allocator.pending.reset", std::memory_order_relaxed>);
    make_free(first, list.tail.get(), buffers);
  }

  const buffer_allocator_options options_;
  epoch_domain epochs_;
  intrusive_stack<buffer_type> free_;
  padded<atomic<std::size_t>> free_count_;
  std::array<padded<pending_list>, 2> pending_;
  padded<atomic<unsigned>> active_;
  padded<atomic<bool>> transferring_;
};

// One thread's access to an allocator, which must outlive it. A buffer may be released through any
// handle of the allocator that it came from.
template <class Entry>
class buffer_allocator<Entry>::handle {
 public:
  // Throws std::length_error if the allocator already has max_handles handles.
  explicit handle(buffer_allocator& shared)
      : shared_(shared), reader_(shared.epochs_), cache_size_(shared.options_.cache_size) {}

  handle(const handle&) = delete;
  handle& operator=(const handle&) = delete;
  ~handle() { flush_cache(); }

  buffer_allocator& allocator() const noexcept { return shared_; }
  std::size_t cached_count() const noexcept { return cached_; }

  // Returns an empty buffer, never null. Throws std::bad_alloc if memory has run out and a transfer
  // yields no buffer either.
  [[nodiscard]] buffer_type* allocate() {
    buffer_type* recycled = try_reuse();
    return recycled != nullptr ? recycled : allocate_fresh();
  }

  // Returns an empty buffer from the cache or the free stack, or null. It never waits, and never
  // calls the memory resource.
  [[nodiscard]] buffer_type* try_reuse() noexcept {
    buffer_type* recycled = cached_ != 0 ? cache_[--cached_] : shared_.pop_free(reader_);
    if (recycled != nullptr) recycled->clear();
    return recycled;
  }

  void release(buffer_type* used) noexcept {
    assert(used != nullptr && used->capacity() == shared_.options_.capacity);
    if (cached_ < cache_size_) {
      cache_[cached_++] = used;
    } else {
      share(used, used, 1);
    }
  }

  // What the cache cannot hold becomes pending in one step.
  void release(buffer_list<Entry> used) noexcept {
    while (cached_ < cache_size_ && !used.empty()) release(used.pop_front());
    share(used);
  }

  // Makes the cached buffers pending, as a thread should before it idles for long.
  void flush_cache() noexcept {
    buffer_list<Entry> spare;
    while (cached_ != 0) spare.push_front(cache_[--cached_]);
    share(spare);
  }

  // Gives up to `buffers` free buffers back to the memory resource, and returns how many.
  std::size_t trim(std::size_t buffers) noexcept {
    buffer_list<Entry> unwanted;
    std::size_t taken = 0;
    for (; taken < buffers; ++taken) {
      buffer_type* popped = shared_.pop_free(reader_);
      if (popped == nullptr) break;
      unwanted.push_front(popped);
    }
    shared_.dispose(std::move(unwanted));
    return taken;
  }

 private:
  [[gnu::noinline]] buffer_type* allocate_fresh() {
    try {
      return shared_.create();
    } catch (const std::bad_alloc&) {
      // Pending buffers below the threshold would otherwise stay out of reach.
    }
    shared_.transfer();
    buffer_type* recycled = try_reuse();
    if (recycled == nullptr) throw std::bad_alloc();
    return recycled;
  }

  void share(const buffer_list<Entry>& used) noexcept {
    std::size_t buffers = 0;
    for (const buffer_type* each = used.head(); each != nullptr; each = each->next()) ++buffers;
    if (buffers != 0) share(used.head_, used.tail_, buffers);
  }

  // Out of line, so that a cache hit inlines to a few instructions.
  [[gnu::noinline]] void share(buffer_type* first, buffer_type* last,
                               std::size_t buffers) noexcept {
    const std::size_t pending = shared_.add_pending(reader_, first, last, buffers);
    if (pending > shared_.options_.transfer_threshold) shared_.transfer();
  }

  buffer_allocator& shared_;
  epoch_domain::handle reader_;
  const std::size_t cache_size_;
  std::size_t cached_ = 0;
  // A cached buffer needs no grace period, because it does not return to the free stack.
  std::array<buffer_type*, buffer_allocator_options::cache_limit> cache_{};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
