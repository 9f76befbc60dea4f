// Carries events, which are runs of bytes, from any number of event_writers to a flusher.
//
// An event whose commit succeeds reaches flush() whole and once, after its writer's earlier events;
// at the latest, in the first flush that the commit happens before. Every other commit is counted
// in lost(). What a writer did before a commit happens before the sink that receives that event.
//
// Any number of threads may make and destroy writers, write, flush and read lost() at once. Flushes
// take turns. A writer waits only when its buffer is full while a flusher is copying from it, and
// never for a sink.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fencepost/events/backlog.hpp>
#include <fencepost/events/buffer.hpp>
#include <fencepost/events/encoding.hpp>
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

  // Throws std::invalid_argument for options outside the limits.
  explicit event_stream(const event_options& options = {}) : backlog_(options.backlog_size) {
    require_range("max_writers", options.max_writers, 1, writer_limit);
    require_range("buffer_size", options.buffer_size, 1, size_limit / options.max_writers);
    require_range("backlog_size", options.backlog_size, 0, size_limit);
    for (std::size_t i = 0; i < options.max_writers; ++i) {
      buffers_.push_back(std::make_unique<event_buffer>(options.buffer_size));
    }
    // All that one flush can find, so that it cannot fail with events in hand.
    batch_.reserve(options.backlog_size + options.max_writers * options.buffer_size);
    newest_.reserve(options.buffer_size);
  }

  // Calls `sink(std::span<const std::byte>)` once, with whole events or with nothing. They have
  // left the stream even if it throws. It may write events, but must not flush.
  template <class Sink>
  void flush(Sink&& sink) {
    const std::lock_guard turn(flushing_);
    batch_.clear();
    std::size_t freed = 0;
    for (const auto& buffer : buffers_) freed += collect(*buffer);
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
  friend class event_writer;

  static void require_range(const char* name, std::size_t value, std::size_t least,
                            std::size_t most) {
    if (value >= least && value <= most) return;
    throw std::invalid_argument(std::string("event_options: ") + name + " is " +
                                std::to_string(value) + ", and must be from " +
                                std::to_string(least) + " to " + std::to_string(most));
  }

  static void append(std::vector<std::byte>& out, const cells<std::byte>& bytes, std::size_t first,
                     std::size_t count) noexcept {
    out.resize(out.size() + count);
    bytes.read(first, std::span(out).last(count));
  }

  event_buffer& claim_buffer() {
    for (const auto& buffer : buffers_) {
      if (buffer->try_claim()) return *buffer;
    }
    throw std::length_error("event_stream: all " + std::to_string(buffers_.size()) +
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
    batch_.insert(batch_.end(), newest_.begin(), newest_.end());
    return freed;
  }

  event_backlog backlog_;
  std::vector<std::unique_ptr<event_buffer>> buffers_;
  atomic<std::uint64_t> lost_events_{0};
  atomic<std::uint64_t> lost_bytes_{0};

  mutex flushing_;  // guards what follows
  std::vector<std::byte> batch_;
  std::vector<std::byte> newest_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
