// The coloured-pointer state and the load barriers against their tables, the forwarding table and
// the live map against maps, and the argument checks of all four.
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fencepost/colour_state.hpp>
#include <fencepost/forwarding_table.hpp>
#include <fencepost/live_map.hpp>
#include <fencepost/load_barrier.hpp>

namespace {

using fencepost::collector_phase;
using fencepost::colour_state;
using fencepost::coloured_pointer;
using fencepost::forwarding_table;
using fencepost::live_map;
using fencepost::mark_strength;
using fencepost::strong_mark;

// From `first` to `last`, both included, whatever rapidcheck's size.
std::uint64_t draw_between(std::uint64_t first, std::uint64_t last) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(first, last + 1));
}

void make_flips(colour_state& colours, std::uint64_t count) {
  for (; count != 0; --count) {
    if (colours.phase() == collector_phase::relocate) {
      colours.start_mark();
    } else if (colours.phase() == collector_phase::mark) {
      colours.end_mark();
    } else {
      colours.start_relocate();
    }
  }
}

std::uint64_t value_of(const fencepost::exported_global& global) {
  if (global.size == 4) return *static_cast<const std::uint32_t*>(global.address);
  return *static_cast<const std::uint64_t*>(global.address);
}

}  // namespace

RC_GTEST_PROP(colour_state, exports_the_masks_of_the_table, ()) {
  const auto bits = static_cast<int>(draw_between(1, 60));
  const std::uint64_t shift = draw_between(0, 21);
  const std::uint64_t flips = draw_between(0, 13);
  colour_state colours({.offset_bits = bits, .small_alignment = 1U << shift});
  make_flips(colours, flips);

  // Phase, good, bad and weak-bad, after each flip of two cycles.
  constexpr std::uint64_t table[6][4] = {{2, 0b0100, 0b1011, 0b0011}, {0, 0b0010, 0b1101, 0b0001},
                                         {1, 0b0010, 0b1101, 0b0001}, {2, 0b0100, 0b1011, 0b0011},
                                         {0, 0b0001, 0b1110, 0b0010}, {1, 0b0001, 0b1110, 0b0010}};
  const std::uint64_t* row = table[flips % 6];
  const std::uint64_t unit = std::uint64_t{1} << bits;
  const std::map<std::string, std::uint64_t> expected{{"phase", row[0]},
                                                      {"sequence_number", 1 + (flips + 2) / 3},
                                                      {"small_alignment", 1U << shift},
                                                      {"small_alignment_shift", shift},
                                                      {"offset_mask", unit - 1},
                                                      {"metadata_mask", 15 * unit},
                                                      {"finalizable_mask", 8 * unit},
                                                      {"good_mask", row[1] * unit},
                                                      {"bad_mask", row[2] * unit},
                                                      {"weak_bad_mask", row[3] * unit}};
  std::map<std::string, std::uint64_t> found;
  for (const auto& global : colours.exported().globals) found[global.name] = value_of(global);
  RC_ASSERT(found == expected);
  RC_ASSERT(value_of(colours.exported().flip_counter) == 2 * flips);
  RC_ASSERT(colours.try_observe().value().masks_partition());
  RC_ASSERT(colours.try_observe().value().weak_bad_mask == row[3] * unit);
}

TEST(colour_state, the_cycle_outlasts_its_sequence_number) {
  colour_state colours({.first_cycle = 0xFFFF'FFFF});
  colours.start_mark();
  EXPECT_EQ(colours.try_observe().value().sequence_number, 0U);
  EXPECT_EQ(colours.cycle(), 0x1'0000'0000U);
}

TEST(colour_state, sizes_offsets_for_the_heap) {
  constexpr std::uint64_t gib = std::uint64_t{1} << 30;
  EXPECT_EQ(fencepost::offset_bits_for(1), 42);
  EXPECT_EQ(fencepost::offset_bits_for(256 * gib), 42);
  EXPECT_EQ(fencepost::offset_bits_for(256 * gib + 1), 43);
  EXPECT_EQ(fencepost::offset_bits_for(16384 * gib), 44);
  EXPECT_THROW(fencepost::offset_bits_for(16384 * gib + 1), std::invalid_argument);
  EXPECT_THROW(fencepost::offset_bits_for(0), std::invalid_argument);
}

TEST(colour_state, refuses_bad_options_and_flips) {
  EXPECT_THROW(colour_state({.offset_bits = 0}), std::invalid_argument);
  EXPECT_THROW(colour_state({.offset_bits = 61}), std::invalid_argument);
  EXPECT_THROW(colour_state({.small_alignment = 12}), std::invalid_argument);
  EXPECT_THROW(colour_state({.first_cycle = 0}), std::invalid_argument);
  colour_state colours;
  const auto before = colours.try_observe();
  EXPECT_THROW(colours.end_mark(), std::logic_error);
  EXPECT_THROW(colours.start_relocate(), std::logic_error);
  EXPECT_EQ(colours.try_observe(), before);
  colours.start_mark();
  EXPECT_THROW(colours.start_mark(), std::logic_error);
  EXPECT_THROW(colours.good(colours.offset_mask() + 1), std::out_of_range);
}

RC_GTEST_PROP(load_barrier, a_slot_keeps_its_strongest_colour, ()) {
  colour_state colours;
  make_flips(colours, 1 + 3 * draw_between(0, 1));
  const fencepost::load_barrier barrier(colours);
  const std::uint64_t good = colours.good_mask();
  // From the weakest to the strongest. The barrier of each rank heals to that rank's colour.
  const std::uint64_t ranked[] = {
      colours.weak_bad_mask() | draw_between(0, 1) * colours.finalizable_mask(),
      colours.remapped_mask(), good | colours.finalizable_mask(), good};
  std::uint64_t held = draw_between(0, 3);
  std::uint64_t offset = draw_between(0, colours.offset_mask());
  fencepost::reference_slot slot{offset | ranked[held]};

  for (std::uint64_t steps = draw_between(1, 5); steps != 0; --steps) {
    const std::uint64_t rank = draw_between(1, 3);
    const bool alive = draw_between(0, 4) != 0;
    bool ran = false;
    const auto slow = [&](coloured_pointer stale) {
      ran = true;
      RC_ASSERT(stale == (offset | ranked[held]));
      return alive ? std::optional(offset ^= 8) : std::nullopt;
    };
    const coloured_pointer loaded = rank == 1   ? barrier.load_weak(slot, slow)
                                    : rank == 2 ? barrier.load_finalizable(slot, slow)
                                                : barrier.load(slot, slow);
    RC_ASSERT(ran == (held < rank));
    if (ran && alive) held = rank;
    RC_ASSERT(loaded == (ran && !alive ? 0 : offset | ranked[rank == 1 ? 1 : held]));
    RC_ASSERT(slot.load_plain() == (offset | ranked[held]));
  }
}

TEST(load_barrier, passes_null_and_refuses_misuse) {
  colour_state colours;
  const fencepost::load_barrier barrier(colours);
  const auto too_wide = [&](coloured_pointer) { return colours.offset_mask() + 1; };
  fencepost::reference_slot slot{0};
  EXPECT_EQ(barrier.load(slot, too_wide), 0U);
  EXPECT_EQ(barrier.load_weak(slot, too_wide), 0U);
  EXPECT_THROW(barrier.load_finalizable(slot, too_wide), std::logic_error);
  EXPECT_THROW(barrier.store(slot, 8), std::invalid_argument);

  const coloured_pointer kept = colours.good(0);
  barrier.store(slot, kept);
  colours.start_mark();
  EXPECT_THROW(barrier.store(slot, kept), std::invalid_argument);
  EXPECT_THROW(barrier.store(slot, barrier.load_weak(slot, too_wide)), std::invalid_argument);
  EXPECT_THROW(barrier.load(slot, too_wide), std::out_of_range);
  EXPECT_EQ(slot.load_plain(), kept);
}

RC_GTEST_PROP(forwarding_table, keeps_the_first_offset_until_it_is_full, ()) {
  const std::size_t live = draw_between(0, 9);
  forwarding_table table(live);
  RC_ASSERT(std::has_single_bit(table.capacity()) && table.capacity() >= 2 * live);
  std::map<std::size_t, std::uint64_t> moved;
  const auto near_an_end = [](std::uint64_t limit) {
    const std::uint64_t distance = draw_between(0, 15);
    return draw_between(0, 1) == 0 ? distance : limit - distance;
  };
  for (std::uint64_t steps = draw_between(1, 40); steps != 0; --steps) {
    const std::size_t index = near_an_end(forwarding_table::max_index);
    const std::uint64_t offset = near_an_end(forwarding_table::max_offset);
    RC_ASSERT(table.find(index).has_value() == moved.contains(index));
    if (moved.size() == table.capacity() && !moved.contains(index)) {
      RC_ASSERT_THROWS_AS(table.insert(index, offset), std::length_error);
    } else {
      RC_ASSERT(table.insert(index, offset) == moved.emplace(index, offset).first->second);
    }
  }
  for (const auto& entry : moved) RC_ASSERT(table.find(entry.first).value() == entry.second);
}

TEST(forwarding_table, refuses_what_an_entry_cannot_hold) {
  EXPECT_THROW(forwarding_table(forwarding_table::max_index + 2), std::invalid_argument);
  forwarding_table table(1);
  EXPECT_THROW(table.find(forwarding_table::max_index + 1), std::out_of_range);
  EXPECT_THROW(table.insert(forwarding_table::max_index + 1, 0), std::out_of_range);
  EXPECT_THROW(table.insert(0, forwarding_table::max_offset + 1), std::out_of_range);
  EXPECT_FALSE(table.find(0));
}

TEST(forwarding_table, a_failed_copy_holds_no_reference) {
  forwarding_table table(2);
  const auto failing = []() -> std::uint64_t { throw std::runtime_error("no memory"); };
  const auto keep = [](std::uint64_t) { ADD_FAILURE() << "nothing is abandoned"; };
  EXPECT_THROW(table.forward(1, failing, keep), std::runtime_error);
  EXPECT_EQ(table.forward(
                1, [] { return 40U; }, keep),
            40U);
  table.page().release();
  EXPECT_TRUE(table.page().released());
  EXPECT_EQ(table.forward(1, failing, keep), 40U);
  EXPECT_THROW(table.forward(2, failing, keep), std::logic_error);
  EXPECT_THROW(table.page().release(), std::logic_error);
  EXPECT_FALSE(table.page().retain());
}

TEST(forwarding_table, abandons_a_copy_that_it_cannot_enter) {
  forwarding_table table(1);
  std::vector<std::uint64_t> abandoned;
  const auto forward = [&](std::size_t index, std::uint64_t offset) {
    return table.forward(
        index, [=] { return offset; }, [&](std::uint64_t own) { abandoned.push_back(own); });
  };
  EXPECT_THROW(forward(0, forwarding_table::max_offset + 1), std::out_of_range);
  EXPECT_EQ(forward(0, 8), 8U);
  EXPECT_EQ(forward(1, 16), 16U);
  EXPECT_THROW(forward(2, 24), std::length_error);
  EXPECT_EQ(abandoned, (std::vector<std::uint64_t>{forwarding_table::max_offset + 1, 24}));
}

RC_GTEST_PROP(live_map, shows_only_the_current_cycle, ()) {
  const std::size_t size = *rc::gen::element<std::size_t>(1, 31, 33, 2048, 2049, 5000);
  live_map map(size);
  RC_ASSERT(map.segment_size() % 32 == 0U && map.segment_size() * live_map::max_segments >= size);
  std::uint64_t cycle = 1;
  std::map<std::size_t, mark_strength> marks;
  for (std::uint64_t steps = draw_between(1, 40); steps != 0; --steps) {
    const std::size_t index = (draw_between(0, 3) * 32 + size - draw_between(0, 1)) % size;
    const mark_strength was = marks.contains(index) ? marks[index] : mark_strength::unmarked;
    RC_ASSERT(map.strength(cycle, index) == was);
    const std::uint64_t action = draw_between(0, 9);
    if (action == 0) {
      // A jump of 2^32 would bring a 32-bit sequence number back to the same value.
      cycle += std::uint64_t{1} << 32 * draw_between(0, 1);
      marks.clear();
    } else if (action == 1) {
      map.forget_quiescent();
      marks.clear();
    } else if (action < 6) {
      RC_ASSERT(map.mark_weak(cycle, index) == marks.emplace(index, mark_strength::weak).second);
    } else {
      const strong_mark result = map.mark_strong(cycle, index);
      RC_ASSERT((result == strong_mark::first) == (was == mark_strength::unmarked));
      RC_ASSERT((result == strong_mark::upgraded) == (was == mark_strength::weak));
      marks[index] = mark_strength::strong;
    }
    if (action > 1 && was == mark_strength::unmarked) map.add_live(cycle, {1, 24});

    std::vector<std::pair<const std::size_t, mark_strength>> live;
    map.for_each(cycle, [&](std::size_t at) { live.emplace_back(at, map.strength(cycle, at)); });
    RC_ASSERT(std::equal(live.begin(), live.end(), marks.begin(), marks.end()));
    RC_ASSERT(map.totals(cycle).objects == marks.size());
    RC_ASSERT(map.totals(cycle).bytes == 24 * marks.size());
  }
}

TEST(live_map, refuses_bad_cycles_and_indices) {
  EXPECT_THROW(live_map(0), std::invalid_argument);
  live_map map(10);
  EXPECT_THROW(map.mark_strong(0, 1), std::invalid_argument);
  EXPECT_THROW(map.totals(~std::uint64_t{0}), std::invalid_argument);
  map.mark_strong(5, 1);
  EXPECT_THROW(map.mark_weak(6, 10), std::out_of_range);
  EXPECT_THROW(map.strength(6, 10), std::out_of_range);
  EXPECT_THROW(map.mark_strong(4, 2), std::logic_error);
  EXPECT_THROW(map.strength(4, 1), std::logic_error);
  EXPECT_EQ(map.strength(5, 1), mark_strength::strong);
}
