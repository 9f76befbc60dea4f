// Carries events, which are runs of bytes, from any number of event_writers to a flusher.
//
// An event whose commit succeeds reaches flush() whole and once, after its writer's earlier events;
// at the latest, in the first flush that the commit happens before. Every other commit is counted
// in lost(). What a writer did before a commit happens before the sink that receives that event.
//
// Any number of threads may make and destroy writers, write, flush and read lost() at once. Flushes
// take turns. Writing into a buffer that has room, and committing, never wait. A writer whose
// buffer is full calls operator new, and waits if a flusher is copying from that buffer, for as
// long as that flusher is kept from running. It never waits for a sink.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include <fencepost/events/backlog.hpp>
#include <fencepost/events/buffer.hpp>
#include <fencepost/events/encoding.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/fallible/vector.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

struct event_options {
  std::size_t max_writers = 64;                      // alive at once; each has a buffer
  std::size_t buffer_size = std::size_t{16} << 10;   // bytes
  std::size_t backlog_size = std::size_t{16} << 20;  // bytes; also bounds an event; may be 0
};

struct event_loss {
  std::uint64_t events = 0;
  std::uint64_t bytes = 0;

  friend bool operator==(const event_loss&, const event_loss&) = default;
};

}  // namespace fencepost

namespace fencepost::inline FENCEPOST_BUILD {

class event_stream {
 public:
  // Of the backlog, and of all the buffers together. So any event's size has a padded form.
  static constexpr std::size_t size_limit = encoding::padded_max;
  static constexpr std::size_t writer_limit = std::size_t{1} << 16;

  // Throws std::invalid_argument for options outside the limits, and std::bad_alloc.
  explicit event_stream(const event_options& options = {}) : event_stream(options, std::nothrow) {
    if (!is_whole()) detail::fail_for_memory();
  }

  // The same, but null if memory has run out.
  static std::unique_ptr<event_stream> try_create(const event_options& options = {}) {
    std::unique_ptr<event_stream> made(new (std::nothrow) event_stream(options, std::nothrow));
    return made && made->is_whole() ? std::move(made) : nullptr;
  }

  // Calls `sink(std::span<const std::byte>)` once, with whole events or with nothing. They have
  // left the stream even if it throws. It may write events, but must not flush. A flush takes no
  // memory.
  template <class Sink>
  void flush(Sink&& sink) {
    const std::lock_guard turn(flushing_);
    batch_.clear();
    std::size_t freed = 0;
    for (const auto& buffer : buffers()) freed += collect(*buffer);
    // Only now, or writers could add more than batch_ has room for.
    backlog_.refund(freed);
    sink(std::span<const std::byte>(batch_));
  }

  // Exact once the commits happen before the call. Until then, each count may lag.
  event_loss lost() const noexcept {
    // Statistics: they protect nothing.
    return {lost_events_.load(order<"events.lost.events", std::memory_order_relaxed>),
            lost_bytes_.load(order<"events.lost.bytes", std::memory_order_relaxed>)};
  }

 private:
  friend class event_recorder;
  friend class event_writer;

  event_stream(const event_options& options, std::nothrow_t) : backlog_(options.backlog_size) {
    require_range("max_writers", options.max_writers, 1, writer_limit);
    require_range("buffer_size", options.buffer_size, 1, size_limit / options.max_writers);
    require_range("backlog_size", options.backlog_size, 0, size_limit);
    // All that one flush can find, so that it cannot fail with events in hand.
    if (!batch_.try_reserve(options.backlog_size + options.max_writers * options.buffer_size) ||
        !newest_.try_reserve(options.buffer_size)) {
      return;
    }
    buffers_.reset(new (std::nothrow) std::unique_ptr<event_buffer>[options.max_writers]);
    if (!buffers_) return;
    for (std::size_t i = 0; i < options.max_writers; ++i) {
      buffers_[i] = event_buffer::try_create(options.buffer_size);
      if (!buffers_[i]) return;
    }
    buffer_count_ = options.max_writers;
  }

  bool is_whole() const noexcept { return buffer_count_ != 0; }

  std::span<const std::unique_ptr<event_buffer>> buffers() const noexcept {
    return {buffers_.get(), buffer_count_};
  }

  static void require_range(const char* name, std::size_t value, std::size_t least,
                            std::size_t most) {
    if (value >= least && value <= most) return;
    detail::fail<std::invalid_argument>(std::string("event_options: ") + name + " is " +
                                        std::to_string(value) + ", and must be from " +
                                        std::to_string(least) + " to " + std::to_string(most));
  }

  static void append(fallible::bytes& out, const cells<std::byte>& bytes, std::size_t first,
                     std::size_t count) noexcept {
    out.add_zeros(count);
    bytes.read(first, {out.end() - count, count});
  }

  event_buffer* try_claim_buffer() noexcept {
    for (const auto& buffer : buffers()) {
      if (buffer->try_claim()) return buffer.get();
    }
    return nullptr;
  }

  event_buffer& claim_buffer() {
    if (event_buffer* buffer = try_claim_buffer()) return *buffer;
    detail::fail<std::length_error>("event_stream: all " + std::to_string(buffer_count_) +
                                    " writers are in use; raise max_writers");
  }

  void count_lost(std::size_t bytes) noexcept {
    // Statistics, as in lost().
    lost_events_.fetch_add(1, order<"events.lose.event", std::memory_order_relaxed>);
    lost_bytes_.fetch_add(bytes, order<"events.lose.bytes", std::memory_order_relaxed>);
  }

  // Adds the backlog and then this buffer to the batch. Returns the budget that it frees.
  std::size_t collect(event_buffer& buffer) noexcept {
    event_backlog::block* older = nullptr;
    newest_.clear();
    buffer.flush([&](const cells<std::byte>& bytes, std::size_t first, std::size_t count) {
      // This keeps the writer's order. Coming after the load of pos, it finds every block that is
      // older than these bytes. Coming before the unlock, it finds none that is newer, because a
      // writer rewinds before it adds one.
      older = backlog_.take_all();
      append(newest_, bytes, first, count);
    });
    std::size_t freed = 0;
    while (older != nullptr) {
      const event_backlog::block_ptr block(std::exchange(older, older->next()));
      append(batch_, block->bytes, 0, block->used.get());
      freed += block->bytes.size();
    }
    batch_.write(newest_);
    return freed;
  }

  event_backlog backlog_;
  std::unique_ptr<std::unique_ptr<event_buffer>[]> buffers_;
  std::size_t buffer_count_ = 0;
  atomic<std::uint64_t> lost_events_{0};
  atomic<std::uint64_t> lost_bytes_{0};

  mutex flushing_;  // guards what follows
  fallible::bytes batch_;
  fallible::bytes newest_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
