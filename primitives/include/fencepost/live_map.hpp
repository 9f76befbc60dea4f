// One page's marks and live totals, which go stale by themselves when a new cycle starts: nobody
// has to clear every page's map before marking can begin.
//
// Each call names its cycle, as from colour_state::cycle(). The first mark of a cycle resets the
// totals, and the first mark in each segment clears that segment's bits. Other markers of the page,
// or of the segment, wait for it; queries never wait.
//
// Any threads may call anything at once for the same cycle. Every call for one cycle must happen
// before every call for a later one, which the safepoint at the start of marking ensures.
//
//  - Marks and totals of earlier cycles are invisible, and clearing never erases a current mark.
//  - Exactly one call is told that it made an object live, and exactly one that it made it strong.
//  - A mark publishes nothing.
//
// Cycles are 64 bits wide, so a stale map never looks current again. Cycle 0 or 2^64 - 1 throws
// std::invalid_argument, a cycle older than the map's std::logic_error, and an index outside the
// page std::out_of_range.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

#include <fencepost/bitmap/bit_range.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/paired_bitmap.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

struct live_totals {
  std::uint64_t objects = 0;
  std::uint64_t bytes = 0;

  friend bool operator==(const live_totals&, const live_totals&) = default;
};

}  // namespace fencepost

namespace fencepost::inline FENCEPOST_BUILD {

class live_map {
 public:
  static constexpr std::size_t max_segments = 64;

  // `size` counts the places where an object may start. Throws std::invalid_argument if it is zero.
  // This form owns its marks, and throws std::bad_alloc if there is no room for them.
  explicit live_map(std::size_t size) : bits_(size) {}

  // Keeps its marks in the caller's memory, and touches none of it yet. Throws
  // std::invalid_argument if that is null, misaligned or smaller than bytes_for(size).
  live_map(std::size_t size, zeroed_memory memory) : bits_(heap_region::of_indices(size), memory) {}

  static std::size_t bytes_for(std::size_t size) {
    return paired_bitmap::bytes_for(heap_region::of_indices(size));
  }

  std::size_t size() const noexcept { return bits_.size(); }

  // Always whole words, so that clearing one segment cannot touch a neighbour's marks.
  std::size_t segment_size() const noexcept { return segment_size_; }

  // For an object that only a finalizer reaches. True if this call made it live.
  bool mark_weak(std::uint64_t cycle, std::size_t index) {
    prepare(cycle, index);
    return bits_.mark_weak(index);
  }

  strong_mark mark_strong(std::uint64_t cycle, std::size_t index) {
    prepare(cycle, index);
    return bits_.mark_strong(index);
  }

  // For whoever made objects live. It is apart from marking so that a marker can add many at once.
  void add_live(std::uint64_t cycle, live_totals added) {
    enter(cycle);
    // Only the sums matter, and whatever ends the marking publishes them.
    objects_.fetch_add(added.objects, order<"live_map.add.objects", std::memory_order_relaxed>);
    bytes_.fetch_add(added.bytes, order<"live_map.add.bytes", std::memory_order_relaxed>);
  }

  // Queries see every change that happens before them, and any of those that race with them.

  mark_strength strength(std::uint64_t cycle, std::size_t index) const {
    bits_.region().check_index(index);
    if (!is_current(cycle) || !is_cleared(index / segment_size_)) return mark_strength::unmarked;
    return bits_.strength(index);
  }

  live_totals totals(std::uint64_t cycle) const {
    if (!is_current(cycle)) return {};
    // Sums alone; "live_map.cycle.read" has acquired their reset.
    return {objects_.load(order<"live_map.totals.objects", std::memory_order_relaxed>),
            bytes_.load(order<"live_map.totals.bytes", std::memory_order_relaxed>)};
  }

  // Calls visit(index) for each object with either mark, in rising order.
  template <class Visitor>
  void for_each(std::uint64_t cycle, Visitor&& visit) const {
    if (!is_current(cycle)) return;
    detail::for_each_bit(cleared_segments(), 0, [&](std::size_t segment) {
      const std::size_t end = end_of(segment);
      for (std::size_t index = bits_.find_live(segment * segment_size_, end); index != end;
           index = bits_.find_live(index + 1, end)) {
        visit(index);
      }
    });
  }

  // Drops this cycle's marks too, for a page that is reused. Nobody else may use the map meanwhile.
  void forget_quiescent() noexcept { cycle_.store_plain(never); }

 private:
  static constexpr std::size_t word_slots = detail::word_bits / 2;
  static constexpr std::uint64_t never = 0;
  static constexpr std::uint64_t resetting = detail::all_bits;

  std::size_t end_of(std::size_t segment) const noexcept {
    return std::min(size(), (segment + 1) * segment_size_);
  }

  // Returns the map's cycle, or `resetting`.
  std::uint64_t read_cycle(std::uint64_t wanted) const {
    // Acquires the reset from "live_map.cycle.publish".
    const std::uint64_t seen = cycle_.load(order<"live_map.cycle.read", std::memory_order_acquire>);
    if (wanted == never || wanted == resetting || (seen > wanted && seen != resetting)) {
      fail_bad_cycle(wanted, seen);
    }
    return seen;
  }

  [[noreturn, gnu::cold, gnu::noinline]] static void fail_bad_cycle(std::uint64_t wanted,
                                                                    std::uint64_t seen) {
    const std::string subject = "live map: cycle " + std::to_string(wanted);
    if (wanted == never || wanted == resetting)
      detail::fail<std::invalid_argument>(subject + " is reserved");
    detail::fail<std::logic_error>(subject + " is over; the map is in cycle " +
                                   std::to_string(seen));
  }

  bool is_current(std::uint64_t cycle) const { return read_cycle(cycle) == cycle; }

  std::uint64_t cleared_segments() const noexcept {
    // Acquires the cleared bits from "live_map.segment.publish". Other segments' publications are
    // read-modify-writes, which continue its release sequence.
    return cleared_.load(order<"live_map.segment.read", std::memory_order_acquire>);
  }

  bool is_cleared(std::size_t segment) const noexcept {
    return (cleared_segments() >> segment & 1) != 0;
  }

  void prepare(std::uint64_t cycle, std::size_t index) {
    bits_.region().check_index(index);
    enter(cycle);
    const std::size_t segment = index / segment_size_;
    if (!is_cleared(segment)) clear_or_wait(segment);
  }

  void enter(std::uint64_t cycle) {
    const std::uint64_t seen = read_cycle(cycle);
    if (seen != cycle) reset_or_wait(cycle, seen);
  }

  [[gnu::noinline]] void reset_or_wait(std::uint64_t cycle, std::uint64_t seen) {
    // Atomicity alone elects the winner, and the caller has ordered the last cycle before this one.
    if (seen == resetting ||
        !cycle_.compare_exchange_strong(seen, resetting,
                                        order<"live_map.cycle.claim", std::memory_order_relaxed>)) {
      return spin_until([&] { return is_current(cycle); });
    }
    objects_.store_plain(0);
    bytes_.store_plain(0);
    claimed_.store_plain(0);
    cleared_.store_plain(0);
    // Releases the reset to "live_map.cycle.read".
    cycle_.store(cycle, order<"live_map.cycle.publish", std::memory_order_release>);
  }

  [[gnu::noinline]] void clear_or_wait(std::size_t segment) {
    const std::uint64_t bit = std::uint64_t{1} << segment;
    // Atomicity alone elects the winner, as above.
    if ((claimed_.fetch_or(bit, order<"live_map.segment.claim", std::memory_order_relaxed>) &
         bit) != 0) {
      return spin_until([&] { return is_cleared(segment); });
    }
    bits_.clear_quiescent(segment * segment_size_, end_of(segment));
    // Releases the cleared bits to "live_map.segment.read".
    cleared_.fetch_or(bit, order<"live_map.segment.publish", std::memory_order_release>);
  }

  paired_bitmap bits_;
  std::size_t segment_size_ = word_slots * detail::words_for(size(), word_slots* max_segments);
  atomic<std::uint64_t> cycle_{never};
  atomic<std::uint64_t> claimed_{0};  // a bit for each segment that somebody has begun to clear
  atomic<std::uint64_t> cleared_{0};
  atomic<std::uint64_t> objects_{0};
  atomic<std::uint64_t> bytes_{0};
};

}  // namespace fencepost::inline FENCEPOST_BUILD
