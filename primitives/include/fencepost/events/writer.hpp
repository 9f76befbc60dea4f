// Builds events, one after another, in a buffer of an event_stream.
//
// A writer serves one thread at a time, and its stream must outlive it. An event is whatever has
// been written since the last commit() or cancel(); nobody sees any of it before the commit.
//
// When the buffer fills in mid-event, its committed bytes move to the backlog and the unfinished
// event slides to the front. An event that outgrows the buffer moves to a block of the backlog. If
// the backlog has no room for either, further writes do nothing, and commit() counts the event as
// lost. What has been committed is never dropped.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>

#include <fencepost/events/backlog.hpp>
#include <fencepost/events/buffer.hpp>
#include <fencepost/events/stream.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class event_writer {
 public:
  // Counts from the start of the event, so it stays right when the event moves.
  struct reservation {
    std::size_t offset;
    std::size_t size;
  };

  // Throws std::length_error if the stream already has max_writers writers.
  explicit event_writer(event_stream& stream) : event_writer(stream, stream.claim_buffer()) {}

  // The same, but nothing in that case.
  static std::optional<event_writer> try_create(event_stream& stream) noexcept {
    event_buffer* buffer = stream.try_claim_buffer();
    if (buffer == nullptr) return std::nullopt;
    return event_writer(stream, *buffer);
  }

  // The unfinished event moves too. The other writer may then only be destroyed or assigned to.
  event_writer(event_writer&& other) noexcept { swap(other); }
  event_writer& operator=(event_writer&& other) noexcept {
    event_writer(std::move(other)).swap(*this);
    return *this;
  }

  ~event_writer() {
    if (buffer_ == nullptr) return;
    cancel();
    buffer_->vacate();
  }

  // Of the unfinished event, whether or not it has found room.
  std::size_t size() const noexcept { return size_; }

  void write(std::span<const std::byte> bytes) noexcept {
    const std::size_t offset = size_;
    if (extend(bytes.size())) target().write(start_ + offset, bytes);
  }

  // Writes `count` zeros, for patch() to replace.
  [[nodiscard]] reservation reserve(std::size_t count) noexcept {
    const std::size_t offset = size_;
    if (extend(count)) {
      for (std::size_t at = offset; at != size_; ++at) target().set(start_ + at, std::byte{0});
    }
    return {offset, count};
  }

  // Throws std::out_of_range, and changes nothing, unless the bytes fill the reservation exactly
  // and it lies within the unfinished event.
  void patch(reservation place, std::span<const std::byte> bytes) {
    if (bytes.size() != place.size || place.offset > size_ || place.size > size_ - place.offset) {
      refuse_patch(place, bytes.size());
    }
    if (!dropped_) target().write(start_ + place.offset, bytes);
  }

  // Ends the event. Returns false if it found no room, and is counted as lost.
  bool commit() noexcept {
    const std::size_t size = std::exchange(size_, 0);
    if (std::exchange(dropped_, false)) {
      stream_->count_lost(size);
      return false;
    }
    if (borrowed_) {
      stream_->backlog_.add(std::move(borrowed_), size);
    } else {
      start_ += size;
      buffer_->commit(start_);
    }
    return true;
  }

  // Forgets the unfinished event, which does not count as lost.
  void cancel() noexcept {
    return_block();
    size_ = 0;
    dropped_ = false;
  }

 private:
  event_writer(event_stream& stream, event_buffer& buffer) noexcept
      : stream_(&stream), buffer_(&buffer), start_(buffer.pos()) {}

  void swap(event_writer& other) noexcept {
    std::swap(stream_, other.stream_);
    std::swap(buffer_, other.buffer_);
    std::swap(borrowed_, other.borrowed_);
    std::swap(start_, other.start_);
    std::swap(size_, other.size_);
    std::swap(dropped_, other.dropped_);
  }

  cells<std::byte>& target() noexcept { return borrowed_ ? borrowed_->bytes : buffer_->bytes(); }

  // Lengthens the event, and returns whether there is room for it.
  bool extend(std::size_t count) noexcept {
    const std::size_t written = size_;
    size_ += std::min(count, std::numeric_limits<std::size_t>::max() - size_);
    if (!dropped_ && size_ > target().size() - start_) make_room(written);
    return !dropped_;
  }

  [[gnu::noinline]] void make_room(std::size_t written) noexcept {
    dropped_ = !rewind(written) || (size_ > target().size() && !borrow(written));
    if (dropped_) return_block();
  }

  bool rewind(std::size_t written) noexcept {
    if (start_ == 0) return true;
    const auto move_out = [&](const cells<std::byte>& bytes, std::size_t first, std::size_t count) {
      event_backlog::block_ptr block = stream_->backlog_.borrow(count, count);
      if (!block) return false;
      block->bytes.copy(0, bytes, first, count);
      stream_->backlog_.add(std::move(block), count);
      return true;
    };
    if (!buffer_->rewind(written, move_out)) return false;
    start_ = 0;
    return true;
  }

  // Asks for twice the room, so that many small writes do not copy the event once each.
  bool borrow(std::size_t written) noexcept {
    const std::size_t paid = borrowed_ ? borrowed_->bytes.size() : 0;
    event_backlog::block_ptr larger =
        stream_->backlog_.borrow(size_, std::max(size_, 2 * target().size()), paid);
    if (!larger) return false;
    larger->bytes.copy(0, target(), 0, written);
    borrowed_ = std::move(larger);
    return true;
  }

  void return_block() noexcept {
    if (borrowed_) stream_->backlog_.refund(std::exchange(borrowed_, nullptr)->bytes.size());
  }

  [[noreturn]] void refuse_patch(reservation place, std::size_t count) const {
    detail::fail<std::out_of_range>("event_writer: cannot patch " + std::to_string(count) +
                                    " bytes into a reservation of " + std::to_string(place.size) +
                                    " at offset " + std::to_string(place.offset) +
                                    " of an event of " + std::to_string(size_));
  }

  event_stream* stream_ = nullptr;
  event_buffer* buffer_ = nullptr;
  event_backlog::block_ptr borrowed_;  // holds the event if set; the buffer is then empty
  std::size_t start_ = 0;
  std::size_t size_ = 0;
  bool dropped_ = false;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
