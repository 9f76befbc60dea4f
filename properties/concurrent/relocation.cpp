// Generated scenarios of <fencepost/load_barrier.hpp>, <fencepost/forwarding_table.hpp> and
// <fencepost/live_map.hpp>.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <fencepost/forwarding_table.hpp>
#include <fencepost/live_map.hpp>
#include <fencepost/load_barrier.hpp>

#include "property.hpp"

namespace {

using fencepost::caller;
using fencepost::coloured_pointer;
using fencepost::finished_call;
using fencepost::history;
using fencepost::mark_strength;
using fencepost::one_of;
using fencepost::strong_mark;

// The colours from the weakest to the strongest; each barrier is named by the one that it heals to.
enum slot_rank : int { stale_rank, weak_rank, finalizable_rank, strong_rank };

// One stale slot during marking. Its object has moved from offset 0 to offset 1, and each store
// makes a new object at an offset of its own.
struct healed_slot {
  healed_slot() {
    colours.start_mark();
    slot.store_plain(colours.weak_bad_mask());
    objects.set(1, 7);
  }

  std::uint64_t load(int rank) {
    const auto remap = [&](coloured_pointer stale) {
      if (colours.offset_of(stale) != 0) fencepost::reach("upgraded");
      return std::uint64_t{1};
    };
    const std::uint64_t offset =
        colours.offset_of(rank == weak_rank          ? barrier.load_weak(slot, remap)
                          : rank == finalizable_rank ? barrier.load_finalizable(slot, remap)
                                                     : barrier.load(slot, remap));
    fencepost::check(objects.get(offset) == 7, "a load gets a whole object");
    return offset;
  }

  void store(caller by) {
    objects.set(2 + by.id, 7);
    barrier.store(slot, colours.good(2 + by.id));
  }

  int rank() const {
    const std::uint64_t colour = slot.load_plain() & colours.metadata_mask();
    if (colour == colours.good_mask()) return strong_rank;
    if (colour == (colours.good_mask() | colours.finalizable_mask())) return finalizable_rank;
    return colour == colours.remapped_mask() ? weak_rank : stale_rank;
  }

  fencepost::colour_state colours;
  fencepost::load_barrier barrier{colours};
  fencepost::reference_slot slot{0};
  fencepost::cells<int> objects{24};
};

struct plain_slot {
  std::uint64_t load(int barrier_rank) {
    rank = std::max(rank, barrier_rank);
    return offset;
  }

  void store(caller by) {
    rank = strong_rank;
    offset = 2 + by.id;
  }

  int rank = stale_rank;
  std::uint64_t offset = 1;
};

fencepost::any_specification barrier_calls() {
  fencepost::specification<healed_slot, plain_slot> spec("barrier_calls()");
  spec.operation("load", &healed_slot::load, &plain_slot::load,
                 one_of{weak_rank, finalizable_rank, strong_rank})
      .weight(4);
  spec.operation("store", &healed_slot::store, &plain_slot::store);
  spec.final_state("rank", &healed_slot::rank, [](plain_slot& plain) { return plain.rank; });
  spec.final_state(
      "offset", [](healed_slot& healed) { return healed.load(strong_rank); },
      [](plain_slot& plain) { return plain.offset; });
  return spec;
}

// Two objects whose indices collide. Each call copies to an offset of its own.
struct evacuated_page {
  evacuated_page() {
    while (table.home_of(indices[1]) != table.home_of(indices[0])) ++indices[1];
  }

  std::uint64_t forward(caller by, int object) {
    const std::uint64_t own = 2 * by.id + object;
    const auto copy = [&] {
      copies.set(own, originals.get());
      return own;
    };
    const std::uint64_t place = table.forward(indices[object], copy, [&](std::uint64_t loser) {
      copies.set(loser, 0);
      fencepost::reach("abandoned");
    });
    fencepost::check(copies.get(place) == 7, "the destination is whole");
    return place;
  }

  void recycle(caller by) {
    if (std::exchange(recycled, true)) return;
    forward(by, 0);
    forward(by, 1);
    table.page().retire();
    originals.set(0);
  }

  fencepost::forwarding_table table{2};
  std::array<std::size_t, 2> indices{0, 1};
  fencepost::cell<int> originals{7};
  fencepost::cells<int> copies{32};
  bool recycled = false;
};

fencepost::any_specification forwarding_calls() {
  fencepost::specification<evacuated_page> spec("forwarding_calls()");
  spec.operation("forward", &evacuated_page::forward, one_of{0, 1}).weight(3);
  spec.operation("recycle", &evacuated_page::recycle).one_thread();
  spec.invariant("every call got its own object's one destination",
                 [](evacuated_page& page, const history& calls) {
                   return std::all_of(calls.begin(), calls.end(), [&](const finished_call& made) {
                     if (made.operation() != "forward") return true;
                     const std::uint64_t place = made.result.value();
                     return static_cast<int>(place % 2) == made.argument(0) &&
                            page.table.find(page.indices[made.argument(0)]) == place;
                   });
                 });
  return spec;
}

// Marks are relaxed, so only one word has a reference. Marks in the other segment are there to
// disturb it, and the last cycle left stale ones in both.
struct lazy_page {
  static constexpr std::size_t other_segment = 32;

  lazy_page() {
    for (const std::size_t index : {0, 1, 33}) map.mark_strong(cycle, index);
    map.add_live(cycle++, {3, 48});
  }

  bool mark_weak(int index) { return counted(map.mark_weak(cycle, index)); }

  strong_mark mark_strong(int index) {
    const strong_mark result = map.mark_strong(cycle, index);
    counted(result == strong_mark::first);
    return result;
  }

  bool counted(bool made_live) {
    if (made_live) map.add_live(cycle, {1, 16});
    return made_live;
  }

  mark_strength strength(int index) const { return map.strength(cycle, index); }

  std::vector<std::uint64_t> census() const {
    std::vector<std::uint64_t> found{map.totals(cycle).bytes};
    map.for_each(cycle, [&](std::size_t index) { found.push_back(index); });
    return found;
  }

  fencepost::live_map map{64};
  std::uint64_t cycle = 1;
};

struct plain_page {
  bool mark_weak(int index) { return live.emplace(index, mark_strength::weak).second; }

  strong_mark mark_strong(int index) {
    const mark_strength was = std::exchange(live[index], mark_strength::strong);
    if (was == mark_strength::unmarked) return strong_mark::first;
    return was == mark_strength::weak ? strong_mark::upgraded : strong_mark::lost;
  }

  mark_strength strength(int index) const {
    return live.contains(index) ? live.at(index) : mark_strength::unmarked;
  }

  std::vector<std::uint64_t> census() const {
    std::vector<std::uint64_t> found{16 * live.size()};
    for (const auto& entry : live) found.push_back(entry.first);
    return found;
  }

  std::map<int, mark_strength> live;
};

fencepost::any_specification live_map_calls() {
  fencepost::specification<lazy_page, plain_page> spec("live_map_calls()");
  const one_of object{0, 1};
  spec.operation("mark_weak", &lazy_page::mark_weak, &plain_page::mark_weak, object).weight(2);
  spec.operation("mark_strong", &lazy_page::mark_strong, &plain_page::mark_strong, object)
      .weight(2);
  spec.operation("strength", &lazy_page::strength, &plain_page::strength, object).weight(2);
  spec.operation(
          "mark_elsewhere", [](lazy_page& page) { page.mark_weak(lazy_page::other_segment); },
          [](plain_page& page) { page.mark_weak(lazy_page::other_segment); })
      .weight(2);
  spec.operation(
          "next_cycle", [](lazy_page& page) { ++page.cycle; },
          [](plain_page& page) { page.live.clear(); })
      .quiescent();
  spec.final_state("census", &lazy_page::census, &plain_page::census);
  return spec;
}

const scenario_property barrier_property("load_barrier", barrier_calls, 2,
                                         {.shape = {.setup_calls = 1, .parallel_calls = 4},
                                          .model = {.must_reach = {"upgraded"}}});
const scenario_property forwarding_property(
    "forwarding_table", forwarding_calls, 1,
    {.shape = {.setup_calls = 1, .threads = 2, .parallel_calls = 3},
     .model = {.must_reach = {"abandoned"}}});
const scenario_property live_map_property(
    "live_map", live_map_calls, 1,
    {.shape = {.setup_calls = 1, .threads = 2, .parallel_calls = 4}});

}  // namespace
