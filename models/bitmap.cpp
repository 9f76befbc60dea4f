// Models of <fencepost/mark_bitmap.hpp> and <fencepost/paired_bitmap.hpp>.
#include <array>
#include <cstddef>
#include <cstdint>

#include <fencepost/mark_bitmap.hpp>
#include <fencepost/model.hpp>
#include <fencepost/paired_bitmap.hpp>

using fencepost::check;
using fencepost::mark_bitmap;
using fencepost::mark_strength;
using fencepost::paired_bitmap;
using fencepost::parallel;
using fencepost::parallel_n;
using fencepost::reach;
using fencepost::strong_mark;

FENCEPOST_MODEL(bitmap, one_winner, .must_reach = {"first won", "second won"},
                .claim = "Of two threads that mark one bit, exactly one wins.") {
  mark_bitmap marks(64);
  std::array<bool, 2> won{};
  parallel_n(2, [&](int self) { won[self] = marks.mark(63); });
  check(won[0] != won[1], "exactly one thread wins");
  check(marks.is_marked(63) && marks.count_quiescent() == 1, "that bit alone is set");
  reach(won[0] ? "first won" : "second won");
}

FENCEPOST_MODEL(bitmap, one_winner_unmarks, .must_reach = {"first won", "second won"},
                .claim = "Of two threads that unmark one bit, exactly one wins.") {
  mark_bitmap marks(64);
  marks.mark(5);
  std::array<bool, 2> won{};
  parallel_n(2, [&](int self) { won[self] = marks.unmark(5); });
  check(won[0] != won[1] && !marks.is_marked(5), "exactly one thread clears it");
  reach(won[0] ? "first won" : "second won");
}

FENCEPOST_MODEL(bitmap, neighbours_survive,
                .claim = "Threads that change different bits of one word all win.") {
  mark_bitmap marks(64);
  marks.mark(2);
  parallel([&] { check(marks.mark(0), "a neighbour costs a marker nothing"); },
           [&] { check(marks.publish(1), "nor a publisher"); },
           [&] { check(marks.unmark(2), "nor an unmarker"); });
  check(marks.find_unmarked(0, 64) == 2 && marks.count_quiescent() == 2, "every change is kept");
}

FENCEPOST_MODEL(bitmap, publishes_object, .must_reach = {"delivered"},
                .claim =
                    "A thread that sees a published bit sees the object, even through a "
                    "neighbour's later mark.") {
  mark_bitmap marks(64);
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        object.set(7);
        marks.publish(3);
      },
      [&] { marks.mark(4); },
      [&] {
        if (!marks.is_published(3)) return;
        check(object.get() == 7, "the object is whole");
        reach("delivered");
      });
}

FENCEPOST_MODEL(bitmap, range_keeps_racing_marks, .must_reach = {"marker won", "range won"},
                .claim =
                    "Marking a range loses no mark in its end words, and does not race with "
                    "one inside it.") {
  mark_bitmap marks(192);
  parallel([&] { marks.mark_range(60, 130); },
           [&] {
             check(marks.mark(59), "the bit before the range is free");
             reach(marks.mark(100) ? "marker won" : "range won");
             check(marks.mark(130), "the bit after the range is free");
           });
  check(marks.find_marked(0, 192) == 59 && marks.find_unmarked(59, 192) == 131 &&
            marks.count_quiescent() == 72,
        "the range and its two neighbours are set");
}

FENCEPOST_MODEL(bitmap, clearing_keeps_current_marks,
                .claim = "Unmarking a range erases no mark outside it, even in the same word.") {
  mark_bitmap marks(192);
  marks.mark_range(60, 130);
  parallel([&] { marks.unmark_range(60, 130); },
           [&] {
             marks.mark(59);
             marks.mark(130);
           });
  check(marks.is_marked(59) && marks.is_marked(130) && marks.count_quiescent() == 2,
        "only the new marks remain");
}

FENCEPOST_MODEL(bitmap, search_finds_only_marks, .must_reach = {"old mark", "new mark"},
                .claim = "A search beside a marker misses no earlier mark, and invents none.") {
  mark_bitmap marks(192);
  marks.mark(100);
  parallel(
      [&] {
        marks.mark(63);
        marks.mark(128);
      },
      [&] {
        const std::size_t first = marks.find_marked(0, 192);
        const std::size_t last = marks.find_last_marked(0, 192);
        check(first == 63 || first == 100, "the first mark is a real one");
        check(last == 100 || last == 128, "the last mark is a real one");
        reach(first == 100 ? "old mark" : "new mark");
      });
}

FENCEPOST_MODEL(
    bitmap, stale_marks_are_invisible,
    .claim = "After a quiescent clear, the next cycle sees none of the last one's marks.") {
  mark_bitmap marks(128);
  parallel_n(2, [&](int self) { marks.mark(63 + self); });
  marks.clear_quiescent();
  parallel([&] { check(marks.mark(63), "the object can be won again"); },
           [&] { check(!marks.is_marked(64), "last cycle's mark is gone"); });
}

FENCEPOST_MODEL(bitmap, quiescent_calls_keep_to_their_words,
                .claim = "One part of a bitmap can be swept and cleared while another is marked.") {
  mark_bitmap marks(128);
  marks.mark(63);
  parallel(
      [&] {
        check(marks.find_marked_quiescent(0, 64) == 63, "the sweep finds its mark");
        marks.clear_quiescent(0, 64);
      },
      [&] { marks.mark(64); });
  check(marks.is_marked(64) && marks.count_quiescent() == 1, "only the new mark remains");
}

FENCEPOST_MODEL(bitmap, paired_bytes_count_once, .must_reach = {"upgraded", "strong first"},
                .claim =
                    "When a weak and a strong mark race, one of them counts the object, and "
                    "it ends strong.") {
  paired_bitmap marks(32);
  bool weak_won = false;
  strong_mark strong = strong_mark::lost;
  parallel([&] { weak_won = marks.mark_weak(31); }, [&] { strong = marks.mark_strong(31); });
  check(strong == (weak_won ? strong_mark::upgraded : strong_mark::first), "one thread counts it");
  check(marks.strength(31) == mark_strength::strong, "a weak mark never weakens a strong one");
  reach(weak_won ? "upgraded" : "strong first");
}

FENCEPOST_MODEL(bitmap, paired_one_upgrade,
                .claim =
                    "Of two threads that upgrade a weak mark, exactly one wins, and a "
                    "neighbour's mark survives.") {
  paired_bitmap marks(32);
  marks.mark_weak(1);
  std::array<strong_mark, 2> results{};
  parallel([&] { results[0] = marks.mark_strong(1); }, [&] { results[1] = marks.mark_strong(1); },
           [&] { check(marks.mark_weak(2), "the neighbour wins its own pair"); });
  check((results[0] == strong_mark::upgraded && results[1] == strong_mark::lost) ||
            (results[1] == strong_mark::upgraded && results[0] == strong_mark::lost),
        "exactly one thread upgrades");
  check(marks.find_live(2, 32) == 2 && marks.count_strong_quiescent() == 1, "both marks are kept");
}

FENCEPOST_MODEL(bitmap, lies_over_callers_memory, .must_reach = {"first won", "second won"},
                .check_leaks = true,
                .claim =
                    "Bitmaps that lie side by side in the caller's memory elect one marker each, "
                    "and the cleared memory can serve again.") {
  const auto region = fencepost::heap_region::of_indices(32);
  std::array<std::uint64_t, 2> memory{};
  {
    mark_bitmap marks(region, {&memory[0], mark_bitmap::bytes_for(region)});
    paired_bitmap pairs(region, {&memory[1], paired_bitmap::bytes_for(region)});
    std::array<bool, 2> won{};
    std::array<bool, 2> counted{};
    parallel_n(2, [&](int self) {
      won[self] = marks.mark(31);
      counted[self] = pairs.mark_weak(0);
    });
    check(won[0] != won[1] && counted[0] != counted[1], "each bitmap has one winner");
    check(marks.count_quiescent() == 1 && pairs.count_live_quiescent() == 1, "and one mark");
    check(marks.words_address() == memory.data(), "the words are the caller's");
    reach(won[0] ? "first won" : "second won");
    marks.clear_quiescent();
  }
  mark_bitmap again(region, {memory.data(), sizeof memory});
  check(again.mark(31), "the next bitmap starts empty");
}

FENCEPOST_MODEL(bitmap, two_markers_trace_each_object_once,
                .claim =
                    "Two threads that mark the same objects in two words, in opposite orders, "
                    "trace each one once.") {
  mark_bitmap marks(128);
  std::array<fencepost::cell<int>, 2> traced{};
  parallel_n(2, [&](int self) {
    for (const int object : {self, 1 - self}) {
      if (marks.mark(63 + object)) traced[object].set(traced[object].get() + 1);
    }
  });
  for (const auto& times : traced) check(times.get() == 1, "each object is traced once");
}

FENCEPOST_MODEL(bitmap, three_markers_trace_each_object_once,
                .claim =
                    "Two threads that race for an object, beside a third that marks its neighbour, "
                    "trace each one once.") {
  mark_bitmap marks(64);
  std::array<fencepost::cell<int>, 2> traced{};
  parallel_n(3, [&](int self) {
    const int object = self / 2;
    if (marks.mark(62 + object)) traced[object].set(traced[object].get() + 1);
  });
  for (const auto& times : traced) check(times.get() == 1, "each object is traced once");
}

FENCEPOST_MODEL(bitmap, four_markers_trace_each_object_once, .engines = fencepost::engine::rc11,
                .claim =
                    "Four threads that mark overlapping objects in two words trace each one "
                    "once, with no race on its data.") {
  mark_bitmap marks(128);
  std::array<fencepost::cell<int>, 4> traced{};
  parallel_n(4, [&](int self) {
    for (const int object : {self, (self + 1) % 4}) {
      if (marks.mark(62 + object)) traced[object].set(traced[object].get() + 1);
    }
  });
  for (const auto& times : traced) check(times.get() == 1, "each object is traced once");
}

FENCEPOST_MODEL(
    bitmap, eight_markers_trace_each_object_once, .engines = fencepost::engine::rc11,
    .claim = "Eight threads that race for two objects in each of two words trace each one once.") {
  mark_bitmap marks(128);
  std::array<fencepost::cell<int>, 4> traced{};
  parallel_n(8, [&](int self) {
    const int object = self / 2;
    if (marks.mark(62 + object)) traced[object].set(traced[object].get() + 1);
  });
  for (const auto& times : traced) check(times.get() == 1, "each object is traced once");
}

// Two strong markers race with the weak ones for one object.
static void race_for_a_pair(int weak_markers) {
  paired_bitmap marks(32);
  fencepost::cell<int> counted{0};
  fencepost::cell<int> traced_strongly{0};
  parallel_n(weak_markers + 2, [&](int self) {
    if (self < weak_markers) {
      if (marks.mark_weak(7)) counted.set(counted.get() + 1);
      return;
    }
    const strong_mark result = marks.mark_strong(7);
    if (result == strong_mark::lost) return;
    traced_strongly.set(traced_strongly.get() + 1);
    if (result == strong_mark::first) counted.set(counted.get() + 1);
    reach(result == strong_mark::first ? "strong first" : "upgraded");
  });
  check(counted.get() == 1 && traced_strongly.get() == 1, "each transition has one winner");
}

FENCEPOST_MODEL(
    bitmap, paired_three_markers, .must_reach = {"upgraded", "strong first"},
    .claim =
        "Among a weak and two strong markers, one counts the object and one traces it strongly.") {
  race_for_a_pair(1);
}

FENCEPOST_MODEL(bitmap, paired_four_markers, .must_reach = {"upgraded", "strong first"},
                .engines = fencepost::engine::rc11,
                .claim =
                    "Among two weak and two strong markers, one counts the object and one "
                    "traces it strongly.") {
  race_for_a_pair(2);
}

FENCEPOST_MODEL(bitmap, misuse_memory_that_is_not_zero, .expect = "check",
                .claim = "A bit that was left in the caller's memory is a mark that nobody won.") {
  std::uint64_t memory = 1;
  mark_bitmap marks(fencepost::heap_region::of_indices(64), {&memory, sizeof memory});
  std::array<bool, 2> won{};
  parallel_n(2, [&](int self) { won[self] = marks.mark(0); });
  check(won[0] || won[1], "somebody traces the object");
}

FENCEPOST_MODEL(bitmap, misuse_loser_reads_object, .expect = "data-race",
                .claim = "Losing a mark race does not make the winner's data safe to read.") {
  mark_bitmap marks(64);
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        object.set(7);
        marks.publish(3);
      },
      [&] {
        if (!marks.publish(3)) object.get();
      });
}

FENCEPOST_MODEL(bitmap, misuse_range_over_published_bit, .expect = "data-race",
                .claim = "A range that covers a published bit ends its publication.") {
  mark_bitmap marks(64);
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        object.set(7);
        marks.publish(3);
      },
      [&] {
        if (marks.is_marked(3)) marks.mark_range(0, 64);
      },
      [&] {
        if (marks.is_published(3)) object.get();
      });
}

FENCEPOST_MODEL(bitmap, misuse_quiescent_clear_beside_marker, .expect = "data-race",
                .claim =
                    "A quiescent clear races with a mark in the same word, even outside its "
                    "range.") {
  mark_bitmap marks(64);
  parallel([&] { marks.clear_quiescent(0, 32); }, [&] { marks.mark(40); });
}
