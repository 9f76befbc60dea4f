// The phase, cycle number and pointer masks of a collector that colours its pointers.
//
//   Call              Phase afterwards   Good colour afterwards
//   (construction)    relocate           Remapped
//   start_mark()      mark               Marked1 and Marked0 by turns; the cycle's number rises
//   end_mark()        mark_completed     the same
//   start_relocate()  relocate           Remapped
//
// One thread makes these three flips, in that order, each at a safepoint: whatever another thread
// does with this state must happen before the flip or after it. That is what lets a load barrier
// read a mask with a plain load.
//
// The exception is an observer that no safepoint stops, such as another process. For it, each flip
// makes a counter odd, changes the globals and makes the counter even again. An observer reads the
// counter, then the globals, then the counter, in that order, and keeps what it read only if the
// counter was even and did not change. try_observe() is that protocol, and exported() gives the
// addresses to follow it from outside.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include <fencepost/colour/globals.hpp>
#include <fencepost/failure.hpp>
#include <fencepost/sync.hpp>

namespace fencepost {

struct colour_options {
  int offset_bits = 42;               // 1 to 60
  std::uint32_t small_alignment = 8;  // a power of two
  std::uint64_t first_cycle = 1;      // 1 to 2^63
};

// Sixteen times the heap, so that address space is never the scarce thing, within 42 to 44 bits.
// Throws std::invalid_argument for an empty heap, or one that 44 bits cannot address.
constexpr int offset_bits_for(std::uint64_t max_heap_bytes) {
  if (max_heap_bytes == 0 || max_heap_bytes > std::uint64_t{1} << 44) {
    detail::fail<std::invalid_argument>("colour state: the heap must have 1 to 2^44 bytes");
  }
  return std::clamp(static_cast<int>(std::bit_width(16 * max_heap_bytes - 1)), 42, 44);
}

struct exported_colour_state {
  exported_global flip_counter;             // odd during a flip
  std::array<exported_global, 10> globals;  // named and ordered as in colour_globals
};

}  // namespace fencepost

namespace fencepost::inline FENCEPOST_BUILD {

class colour_state {
 public:
  // Throws std::invalid_argument for an option outside its range.
  explicit colour_state(const colour_options& options = {})
      : small_alignment_(validated(options).small_alignment),
        small_alignment_shift_(std::countr_zero(options.small_alignment)),
        offset_mask_((std::uint64_t{1} << options.offset_bits) - 1),
        metadata_mask_(std::uint64_t{0b1111} << options.offset_bits),
        finalizable_mask_(std::uint64_t{0b1000} << options.offset_bits),
        good_mask_(remapped_mask()),
        bad_mask_(bad_when(remapped_mask())),
        weak_bad_mask_(weak_bad_when(remapped_mask())),
        sequence_number_(static_cast<std::uint32_t>(options.first_cycle)),
        cycle_(options.first_cycle) {}

  // The flips. One that is out of turn throws std::logic_error and changes nothing.

  void start_mark() {
    expect_phase(collector_phase::relocate, "start_mark");
    const std::uint64_t next = cycle() + 1;
    const std::uint64_t marked0 = offset_mask_ + 1;
    flip(collector_phase::mark, next, next % 2 == 0 ? marked0 << 1 : marked0);
  }

  void end_mark() {
    expect_phase(collector_phase::mark, "end_mark");
    flip(collector_phase::mark_completed, cycle(), good_mask());
  }

  void start_relocate() {
    expect_phase(collector_phase::mark_completed, "start_relocate");
    flip(collector_phase::relocate, cycle(), remapped_mask());
  }

  // For threads that safepoints stop.

  collector_phase phase() const noexcept { return phase_.load_plain(); }
  std::uint64_t good_mask() const noexcept { return good_mask_.load_plain(); }
  std::uint64_t bad_mask() const noexcept { return bad_mask_.load_plain(); }
  std::uint64_t weak_bad_mask() const noexcept { return weak_bad_mask_.load_plain(); }

  // Compare cycles by this. The exported sequence number is its low half, which wraps.
  std::uint64_t cycle() const noexcept { return cycle_.get(); }

  // The pointer that a mutator may store. Throws std::out_of_range if the offset does not fit.
  coloured_pointer good(std::uint64_t offset) const { return checked_offset(offset) | good_mask(); }

  // For any thread at any time.

  std::uint64_t offset_mask() const noexcept { return offset_mask_; }
  std::uint64_t metadata_mask() const noexcept { return metadata_mask_; }
  std::uint64_t finalizable_mask() const noexcept { return finalizable_mask_; }
  std::uint64_t remapped_mask() const noexcept { return finalizable_mask_ >> 1; }
  std::uint64_t offset_of(coloured_pointer pointer) const noexcept {
    return pointer & offset_mask_;
  }

  // The globals as they stood between two flips, or nothing if a flip got in the way.
  std::optional<colour_globals> try_observe() const noexcept {
    // Acquires the globals that "barrier.flip.end" released, so that none is older than the count.
    const std::uint64_t before =
        flip_counter_.load(order<"barrier.observe.begin", std::memory_order_acquire>);
    if (before % 2 != 0) return std::nullopt;
    const colour_globals seen{.phase = observe(phase_),
                              .sequence_number = observe(sequence_number_),
                              .small_alignment = small_alignment_,
                              .small_alignment_shift = small_alignment_shift_,
                              .offset_mask = offset_mask_,
                              .metadata_mask = metadata_mask_,
                              .finalizable_mask = finalizable_mask_,
                              .good_mask = observe(good_mask_),
                              .bad_mask = observe(bad_mask_),
                              .weak_bad_mask = observe(weak_bad_mask_)};
    // "barrier.observe.global" keeps this load after the others.
    const std::uint64_t after =
        flip_counter_.load(order<"barrier.observe.end", std::memory_order_relaxed>);
    if (after != before) return std::nullopt;
    return seen;
  }

  // The addresses hold for as long as this object lives.
  exported_colour_state exported() const noexcept {
    return {entry("flip_counter", flip_counter_),
            {entry("phase", phase_), entry("sequence_number", sequence_number_),
             entry("small_alignment", small_alignment_),
             entry("small_alignment_shift", small_alignment_shift_),
             entry("offset_mask", offset_mask_), entry("metadata_mask", metadata_mask_),
             entry("finalizable_mask", finalizable_mask_), entry("good_mask", good_mask_),
             entry("bad_mask", bad_mask_), entry("weak_bad_mask", weak_bad_mask_)}};
  }

 private:
  static const colour_options& validated(const colour_options& options) {
    const auto demand = [](bool holds, const char* message) {
      if (!holds) detail::fail<std::invalid_argument>(std::string("colour state: ") + message);
    };
    demand(options.offset_bits >= 1 && options.offset_bits <= 60, "offset_bits must be 1 to 60");
    demand(std::has_single_bit(options.small_alignment), "small_alignment must be a power of two");
    demand(options.first_cycle >= 1 && options.first_cycle <= std::uint64_t{1} << 63,
           "first_cycle must be 1 to 2^63");
    return options;
  }

  std::uint64_t checked_offset(std::uint64_t offset) const {
    if (offset > offset_mask_) fail_too_wide(offset);
    return offset;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void fail_too_wide(std::uint64_t offset) const {
    detail::fail<std::out_of_range>("colour state: offset " + std::to_string(offset) + " exceeds " +
                                    std::to_string(offset_mask_));
  }

  void expect_phase(collector_phase expected, const char* call) const {
    if (phase() == expected) return;
    detail::fail<std::logic_error>("colour state: " + std::string(call) + " needs phase " +
                                   std::string(name_of(expected)) + ", not " +
                                   std::string(name_of(phase())));
  }

  std::uint64_t bad_when(std::uint64_t good) const noexcept { return metadata_mask_ & ~good; }
  std::uint64_t weak_bad_when(std::uint64_t good) const noexcept {
    return bad_when(good | remapped_mask() | finalizable_mask_);
  }

  void flip(collector_phase phase, std::uint64_t cycle, std::uint64_t good) noexcept {
    const std::uint64_t count = flip_counter_.load_plain();
    // Each "barrier.flip.global" releases this store.
    flip_counter_.store(count + 1, order<"barrier.flip.begin", std::memory_order_relaxed>);
    cycle_.set(cycle);
    change(phase_, phase);
    change(sequence_number_, static_cast<std::uint32_t>(cycle));
    change(good_mask_, good);
    change(bad_mask_, bad_when(good));
    change(weak_bad_mask_, weak_bad_when(good));
    // Releases the globals to "barrier.observe.begin".
    flip_counter_.store(count + 2, order<"barrier.flip.end", std::memory_order_release>);
  }

  template <class T>
  static void change(atomic<T>& global, T value) noexcept {
    if (global.load_plain() == value) return;
    // Releases the odd count to "barrier.observe.global".
    global.store(value, order<"barrier.flip.global", std::memory_order_release>);
  }

  template <class T>
  static T observe(const atomic<T>& global) noexcept {
    // Whoever sees a flip's value also sees that the flip began: see "barrier.flip.global".
    return global.load(order<"barrier.observe.global", std::memory_order_acquire>);
  }

  template <class T>
  static exported_global entry(const char* name, const T& constant) noexcept {
    return {name, sizeof(T), &constant};
  }

  template <class T>
  static exported_global entry(const char* name, const atomic<T>& global) noexcept {
    return {name, sizeof(T), &global};
  }

  const std::uint32_t small_alignment_;
  const std::uint32_t small_alignment_shift_;
  const std::uint64_t offset_mask_;
  const std::uint64_t metadata_mask_;
  const std::uint64_t finalizable_mask_;
  atomic<std::uint64_t> good_mask_;
  atomic<std::uint64_t> bad_mask_;
  atomic<std::uint64_t> weak_bad_mask_;
  atomic<collector_phase> phase_{collector_phase::relocate};
  atomic<std::uint32_t> sequence_number_;
  atomic<std::uint64_t> flip_counter_{0};
  cell<std::uint64_t> cycle_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
