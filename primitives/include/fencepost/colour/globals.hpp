// What a coloured pointer's bits mean at one moment, as plain values. A program that reads another
// process's globals needs only this header.
//
// A coloured pointer is 64 bits: a heap offset in the low bits, then four metadata bits, which
// ascending are Marked0, Marked1, Remapped and Finalizable. Null is zero, and has no colour.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fencepost {

using coloured_pointer = std::uint64_t;

enum class collector_phase : std::uint32_t { mark = 0, mark_completed = 1, relocate = 2 };

constexpr std::string_view name_of(collector_phase phase) noexcept {
  switch (phase) {
    case collector_phase::mark:
      return "mark";
    case collector_phase::mark_completed:
      return "mark_completed";
    case collector_phase::relocate:
      return "relocate";
  }
  return "invalid";
}

// The ten globals.
struct colour_globals {
  collector_phase phase = collector_phase::relocate;
  std::uint32_t sequence_number = 0;  // the low half of the cycle's number
  std::uint32_t small_alignment = 0;
  std::uint32_t small_alignment_shift = 0;
  std::uint64_t offset_mask = 0;
  std::uint64_t metadata_mask = 0;
  std::uint64_t finalizable_mask = 0;
  std::uint64_t good_mask = 0;
  std::uint64_t bad_mask = 0;
  std::uint64_t weak_bad_mask = 0;

  constexpr std::uint64_t marked0_mask() const noexcept { return finalizable_mask >> 3; }
  constexpr std::uint64_t marked1_mask() const noexcept { return finalizable_mask >> 2; }
  constexpr std::uint64_t remapped_mask() const noexcept { return finalizable_mask >> 1; }

  // Whether one colour is good, and good and bad partition the metadata bits. Torn masks may pass
  // this, so it is no substitute for the flip counter.
  constexpr bool masks_partition() const noexcept {
    return std::has_single_bit(good_mask) && (good_mask & bad_mask) == 0 &&
           (good_mask | bad_mask) == metadata_mask;
  }

  friend constexpr bool operator==(const colour_globals&, const colour_globals&) = default;
};

// Where a live unsigned integer of `size` bytes lies. The name is a string literal.
struct exported_global {
  const char* name = "";
  std::size_t size = 0;
  const void* address = nullptr;
};

}  // namespace fencepost
