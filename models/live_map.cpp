// Models of <fencepost/live_map.hpp>.
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fencepost/live_map.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::live_totals;
using fencepost::mark_strength;
using fencepost::parallel;
using fencepost::reach;
using fencepost::strong_mark;

// A map of two one-word segments, in which the last cycle marked an object in each.
struct stale_page {
  static constexpr std::uint64_t cycle = 2;
  static constexpr std::size_t near_stale = 5;
  static constexpr std::size_t far = 32;
  static constexpr std::size_t far_stale = far + 5;

  stale_page() {
    map.mark_strong(cycle - 1, near_stale);
    map.mark_strong(cycle - 1, far_stale);
    map.add_live(cycle - 1, {2, 100});
  }

  void mark_first(std::size_t index) {
    check(map.mark_strong(cycle, index) == strong_mark::first, "an uncontested mark is the first");
  }

  void check_live(const std::vector<std::size_t>& expected) const {
    std::vector<std::size_t> live;
    map.for_each(cycle, [&](std::size_t index) { live.push_back(index); });
    check(live == expected, "exactly this cycle's marks are live");
  }

  fencepost::live_map map{64};
};

}  // namespace

FENCEPOST_MODEL(live_map, reset_never_erases_a_mark,
                .claim = "Two markers that find the map stale both keep their marks.") {
  stale_page page;
  parallel([&] { page.mark_first(0); }, [&] { page.mark_first(1); });
  page.check_live({0, 1});
}

FENCEPOST_MODEL(live_map, clearing_spares_other_segments,
                .claim = "Segments that are cleared at once keep each other's marks.") {
  stale_page page;
  page.map.add_live(stale_page::cycle, {});
  parallel([&] { page.mark_first(stale_page::far - 1); },
           [&] { page.mark_first(stale_page::far); });
  page.check_live({stale_page::far - 1, stale_page::far});
}

FENCEPOST_MODEL(live_map, stale_marks_are_invisible, .must_reach = {"saw the new mark"},
                .claim = "A query during a reset never sees the last cycle's marks.") {
  stale_page page;
  parallel([&] { page.mark_first(0); },
           [&] {
             page.map.for_each(stale_page::cycle, [](std::size_t index) {
               check(index == 0, "a walk visits no stale mark");
               reach("saw the new mark");
             });
             check(page.map.strength(stale_page::cycle, stale_page::near_stale) ==
                       mark_strength::unmarked,
                   "a stale mark reads as none");
           });
}

FENCEPOST_MODEL(live_map, stale_totals_are_invisible, .must_reach = {"saw the new bytes"},
                .claim = "A query during a reset never sees the last cycle's totals.") {
  stale_page page;
  parallel(
      [&] {
        page.map.add_live(stale_page::cycle, {1, 16});
      },
      [&] {
        const live_totals seen = page.map.totals(stale_page::cycle);
        check(seen.objects <= 1 && seen.bytes <= 16, "the totals are this cycle's");
        if (seen.bytes == 16) reach("saw the new bytes");
      });
}

FENCEPOST_MODEL(
    live_map, bytes_count_once, .must_reach = {"upgraded", "strong first"}, .relacy_preemptions = 3,
    .claim = "Of a weak and a strong marker, one counts the object, and it ends strong.") {
  stale_page page;
  constexpr std::size_t object = stale_page::near_stale;
  parallel(
      [&] {
        if (page.map.mark_weak(stale_page::cycle, object)) {
          page.map.add_live(stale_page::cycle, {1, 16});
        }
      },
      [&] {
        const strong_mark result = page.map.mark_strong(stale_page::cycle, object);
        check(result != strong_mark::lost, "the only strong marker wins");
        if (result == strong_mark::upgraded) return reach("upgraded");
        page.map.add_live(stale_page::cycle, {1, 16});
        reach("strong first");
      });
  check(page.map.totals(stale_page::cycle) == live_totals{1, 16}, "the object counts once");
  check(page.map.strength(stale_page::cycle, object) == mark_strength::strong, "it is strong");
}

FENCEPOST_MODEL(
    live_map, three_markers_elect_one, .relacy_preemptions = 1,
    .claim = "While another segment is cleared too, one of two racers wins an object.") {
  stale_page page;
  strong_mark results[2]{};
  const auto race = [&](int self) {
    results[self] = page.map.mark_strong(stale_page::cycle, stale_page::near_stale);
  };
  parallel([&] { race(0); }, [&] { race(1); }, [&] { page.mark_first(stale_page::far); });
  check((results[0] == strong_mark::first) != (results[1] == strong_mark::first), "one wins");
  page.check_live({stale_page::near_stale, stale_page::far});
}

FENCEPOST_MODEL(live_map, lies_over_callers_memory,
                .claim = "Over the caller's memory, segments cleared at once keep their marks.") {
  std::array<std::uint64_t, 2> memory{};
  fencepost::live_map map(64, {memory.data(), sizeof memory});
  map.add_live(1, {});
  parallel([&] { check(map.mark_weak(1, 31), "the first segment starts empty"); },
           [&] { check(map.mark_weak(1, 32), "and so does the second"); });
  check(map.strength(1, 31) == mark_strength::weak && map.strength(1, 32) == mark_strength::weak,
        "both marks are kept");
}

FENCEPOST_MODEL(live_map, overlapping_cycles_race, .expect = "data-race",
                .claim = "A query of the last cycle races with the reset for the next.") {
  stale_page page;
  parallel([&] { page.map.totals(stale_page::cycle - 1); }, [&] { page.mark_first(0); });
}
