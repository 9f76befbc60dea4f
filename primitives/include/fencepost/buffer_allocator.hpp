// Recycles fixed-size buffers between threads.
//
// Any number of threads may call the allocator at once, each with a handle of its own. A buffer has
// one owner at a time, and what an owner did to it before releasing it happens before what the next
// owner does.
//
// Releasing, and every destructor, never waits for another thread. Allocating waits only when the
// memory has run out and another thread is in the middle of moving buffers. It fails only if no
// buffer is free or pending. transfer(), dispose() and trim() wait for a grace period, so a thread
// that is in a read section of the allocator's domain, or online in it, must not call them.
//
// A released buffer goes to the handle's cache or, if that is full, becomes *pending*. It is *free*
// after a grace period. <fencepost/buffers/recycler.hpp> has that protocol and its memory orders.
#pragma once

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include <fencepost/buffer.hpp>
#include <fencepost/buffers/recycler.hpp>
#include <fencepost/epoch.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/memory.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

struct buffer_allocator_options {
  static constexpr std::size_t cache_limit = 32;

  std::size_t capacity = 256;                            // entries in each buffer
  std::size_t max_handles = epoch_domain::handle_limit;  // of the allocator's own domain
  std::size_t cache_size = 8;           // buffers that each handle keeps, up to cache_limit
  std::size_t transfer_threshold = 10;  // a release that leaves more pending starts a transfer
  // Where buffers come from. It must be thread-safe, and outlive the allocator.
  std::pmr::memory_resource* memory = std::pmr::new_delete_resource();
  // If given, it takes the place of `memory`.
  fallible_resource* fallible_memory = nullptr;
  // A domain to use in place of the allocator's own. It must outlive the allocator.
  epoch_domain* epochs = nullptr;
};

template <class Entry = void*>
class buffer_allocator {
 public:
  using buffer_type = buffer<Entry>;
  class handle;

  // Throws std::invalid_argument, naming the option that is out of range.
  explicit buffer_allocator(const buffer_allocator_options& options = {})
      : options_(validated(options)),
        epochs_(options.epochs != nullptr ? *options.epochs
                                          : own_epochs_.emplace(options.max_handles)),
        lists_(epochs_.protocol_, options.transfer_threshold) {}

  buffer_allocator(const buffer_allocator&) = delete;
  buffer_allocator& operator=(const buffer_allocator&) = delete;

  // Requires that every handle is gone. Frees the buffers that were released.
  ~buffer_allocator() {
    lists_.for_each_chain([this](buffer_type* first) { destroy_chain(first); });
  }

  const buffer_allocator_options& options() const noexcept { return options_; }
  epoch_domain& epochs() const noexcept { return epochs_; }

  // Returns nothing if the domain has its most handles already, or if memory has run out.
  std::optional<handle> try_attach() noexcept {
    std::optional<epoch_domain::handle> reader = epochs_.try_attach();
    if (!reader) return std::nullopt;
    return handle(*this, std::move(reader));
  }

  // Adds new buffers to the free stack. If memory runs out, those already added stay, and the first
  // form throws std::bad_alloc.
  void reserve(std::size_t buffers) {
    if (!try_reserve(buffers)) detail::fail_for_memory();
  }

  [[nodiscard]] bool try_reserve(std::size_t buffers) {
    for (; buffers != 0; --buffers) {
      buffer_type* const fresh = try_create();
      if (fresh == nullptr) return false;
      lists_.add_new(fresh);
    }
    return true;
  }

  // Makes the list's buffers pending, for a caller that has no handle.
  void release(buffer_list<Entry> used) noexcept {
    typename recycler<buffer_type>::user nobody;
    share(nobody, used);
  }

  // Makes the pending buffers free, however few they are. Returns false, at once, if another
  // transfer is running.
  bool transfer() noexcept { return lists_.transfer_all(); }

  // Gives the list's buffers back to the memory resource, after a grace period: a losing pop may
  // still be reading their links.
  void dispose(buffer_list<Entry> unwanted) noexcept {
    if (unwanted.empty()) return;
    epochs_.synchronize();
    destroy_chain(unwanted.head_);
  }

  // These two are exact at quiescence, and otherwise hints. Neither counts cached buffers. A handle
  // that is used online, or inside the caller's own section, counts late: call flush_cache() first.
  std::size_t free_count() const noexcept { return not_negative(lists_.counts().free()); }
  std::size_t pending_count() const noexcept { return not_negative(lists_.counts().pending()); }

 private:
  static buffer_allocator_options validated(buffer_allocator_options options) {
    buffer_type::bytes_for(options.capacity);
    if (options.cache_size > buffer_allocator_options::cache_limit) {
      detail::fail<std::invalid_argument>(
          "buffer_allocator: cache_size is " + std::to_string(options.cache_size) +
          ", and must be at most " + std::to_string(buffer_allocator_options::cache_limit));
    }
    if (options.fallible_memory != nullptr) options.memory = options.fallible_memory;
    if (options.memory == nullptr)
      detail::fail<std::invalid_argument>("buffer_allocator: memory is null");
    return options;
  }

  static std::size_t not_negative(std::int64_t count) noexcept {
    return static_cast<std::size_t>(std::max<std::int64_t>(count, 0));
  }

  buffer_type* try_create() {
    const std::size_t bytes = buffer_type::block_size(options_.capacity);
    void* const block =
        options_.fallible_memory != nullptr
            ? options_.fallible_memory->try_allocate(bytes, buffer_type::alignment())
            : detail::try_allocate(*options_.memory, bytes, buffer_type::alignment());
    return block != nullptr ? buffer_type::create(block, options_.capacity) : nullptr;
  }

  void destroy_chain(buffer_type* first) noexcept {
    while (first != nullptr)
      buffer_type::destroy(std::exchange(first, first->next()), *options_.memory);
  }

  void share(typename recycler<buffer_type>::user& caller,
             const buffer_list<Entry>& used) noexcept {
    std::int64_t buffers = 0;
    for (const buffer_type* each = used.head(); each != nullptr; each = each->next()) ++buffers;
    if (buffers != 0) lists_.release(caller, used.head_, used.tail_, buffers);
  }

  const buffer_allocator_options options_;
  std::optional<epoch_domain> own_epochs_;
  epoch_domain& epochs_;
  recycler<buffer_type> lists_;
};

// One thread's access to an allocator, which must outlive it. A buffer may be released through any
// handle of the allocator that it came from. One that has been moved from may only be destroyed or
// assigned to.
template <class Entry>
class buffer_allocator<Entry>::handle {
 public:
  // Attaches to the allocator's domain. Throws as epoch_domain::handle's constructor does.
  explicit handle(buffer_allocator& shared)
      : handle(shared, std::optional<epoch_domain::handle>(std::in_place, shared.epochs_)) {}

  // These use the thread's own place in that domain, which may move but must outlive this handle.
  // They throw std::invalid_argument if it is in another domain.
  handle(buffer_allocator& shared, epoch_domain::handle& reader)
      : shared_(&shared), user_{reader.slot_}, cache_size_(shared.options_.cache_size) {
    if (&reader.domain() != &shared.epochs_) {
      detail::fail<std::invalid_argument>(
          "buffer_allocator: the reader is of another epoch domain");
    }
  }
  handle(buffer_allocator& shared, epoch_domain::quiescent_handle& reader)
      : handle(shared, reader.reader_) {}

  handle(handle&& other) noexcept : shared_(other.shared_) { swap(other); }
  handle& operator=(handle other) noexcept {
    swap(other);
    return *this;
  }
  ~handle() { flush_cache(); }

  buffer_allocator& allocator() const noexcept { return *shared_; }
  std::size_t cached_count() const noexcept { return cached_; }

  // Returns an empty buffer, never null. Throws std::bad_alloc where try_allocate() returns null.
  [[nodiscard]] buffer_type* allocate() {
    buffer_type* const taken = try_allocate();
    if (taken == nullptr) detail::fail_for_memory();
    return taken;
  }

  // Returns null only if memory has run out, and no buffer is free or pending.
  [[nodiscard]] buffer_type* try_allocate() {
    buffer_type* const recycled = try_reuse();
    return recycled != nullptr ? recycled : allocate_slowly();
  }

  // Returns an empty buffer from the cache or the free stack, or null. It never waits, and never
  // calls the memory resource.
  [[nodiscard]] buffer_type* try_reuse() noexcept {
    return emptied(cached_ != 0 ? cache_[--cached_] : pop_free());
  }

  void release(buffer_type* used) noexcept {
    assert(used != nullptr && used->capacity() == shared_->options_.capacity);
    if (cached_ < cache_size_) {
      cache_[cached_++] = used;
    } else {
      share(used);
    }
  }

  // What the cache cannot hold becomes pending in one step.
  void release(buffer_list<Entry> used) noexcept {
    while (cached_ < cache_size_ && !used.empty()) release(used.pop_front());
    shared_->share(user_, used);
  }

  // Makes the cached buffers pending, as a thread should before it idles for long.
  void flush_cache() noexcept {
    buffer_list<Entry> spare;
    while (cached_ != 0) spare.push_front(cache_[--cached_]);
    shared_->share(user_, spare);
    if (user_.uncounted != 0) shared_->lists_.settle(user_);
  }

  // Gives up to `buffers` free buffers back to the memory resource, and returns how many. Throws
  // std::logic_error in a read section, or online, where its wait could never end.
  std::size_t trim(std::size_t buffers) {
    if (user_.is_in_section()) {
      detail::fail<std::logic_error>(
          "buffer_allocator: trim() inside the caller's own read section");
    }
    buffer_list<Entry> unwanted;
    std::size_t taken = 0;
    for (; taken < buffers; ++taken) {
      buffer_type* const popped = pop_free();
      if (popped == nullptr) break;
      unwanted.push_front(popped);
    }
    shared_->dispose(std::move(unwanted));
    return taken;
  }

 private:
  friend class buffer_allocator;

  handle(buffer_allocator& shared, std::optional<epoch_domain::handle> attached) noexcept
      : shared_(&shared),
        own_reader_(std::move(attached)),
        user_{own_reader_->slot_},
        cache_size_(shared.options_.cache_size) {}

  void swap(handle& other) noexcept {
    std::swap(shared_, other.shared_);
    std::swap(own_reader_, other.own_reader_);
    std::swap(user_, other.user_);
    std::swap(cache_size_, other.cache_size_);
    std::swap(cached_, other.cached_);
    std::swap(cache_, other.cache_);
  }

  static buffer_type* emptied(buffer_type* recycled) noexcept {
    if (recycled != nullptr) recycled->clear();
    return recycled;
  }

  // These three are out of line, so that a cache hit inlines to a few instructions.
  [[gnu::noinline]] buffer_type* pop_free() noexcept { return shared_->lists_.pop_free(user_); }
  [[gnu::noinline]] void share(buffer_type* used) noexcept {
    shared_->lists_.release(user_, used, used, 1);
  }

  [[gnu::noinline]] buffer_type* allocate_slowly() {
    recycler<buffer_type>& lists = shared_->lists_;
    if (lists.is_held_up()) {
      if (buffer_type* const taken = lists.take_pending(user_)) return emptied(taken);
    }
    buffer_type* const fresh = shared_->try_create();
    return fresh != nullptr ? fresh : emptied(lists.take_any(user_));
  }

  buffer_allocator* shared_;
  std::optional<epoch_domain::handle> own_reader_;
  typename recycler<buffer_type>::user user_;
  std::size_t cache_size_ = 0;
  std::size_t cached_ = 0;
  // A cached buffer needs no grace period, because it does not return to the free stack.
  std::array<buffer_type*, buffer_allocator_options::cache_limit> cache_{};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
