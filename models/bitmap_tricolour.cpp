// Models of <fencepost/tricolour_bitmap.hpp>, in the suite `bitmap`.
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <fencepost/model.hpp>
#include <fencepost/tricolour_bitmap.hpp>

namespace {

using fencepost::check;
using fencepost::colour;
using fencepost::parallel;
using fencepost::reach;
using fencepost::tricolour_bitmap;

// The last index of a word, whose second bit is the guard.
constexpr std::size_t guarded = 62;
constexpr std::size_t two_words = 126;

}  // namespace

FENCEPOST_MODEL(bitmap, tricolour_black_stays_black, .must_reach = {"first won", "second won"},
                .claim =
                    "Of two threads that shade and scan one object, one wins, and the loser "
                    "does not turn it grey again.") {
  tricolour_bitmap marks(two_words);
  std::array<bool, 2> won{};
  fencepost::parallel_n(2, [&](int self) {
    won[self] = marks.shade(guarded);
    if (won[self]) check(marks.blacken(guarded), "the winner finds it grey");
  });
  check(won[0] != won[1], "exactly one thread shades it");
  check(marks.colour_of(guarded) == colour::black, "it ends black");
  reach(won[0] ? "first won" : "second won");
}

FENCEPOST_MODEL(bitmap, tricolour_one_way_out_of_white, .must_reach = {"grey", "black"},
                .claim = "When shading races with marking black, the winner decides the colour.") {
  tricolour_bitmap marks(two_words);
  bool shaded = false;
  bool blackened = false;
  parallel([&] { shaded = marks.shade(guarded); }, [&] { blackened = marks.mark_black(guarded); });
  check(shaded != blackened, "exactly one thread wins");
  check(marks.colour_of(guarded) == (shaded ? colour::grey : colour::black), "its colour stands");
  reach(shaded ? "grey" : "black");
}

FENCEPOST_MODEL(bitmap, tricolour_colours_only_advance, .must_reach = {"white", "grey", "black"},
                .claim =
                    "At a word's edge, a reader sees white, grey and black in that order, and "
                    "never an invalid colour.") {
  tricolour_bitmap marks(two_words);
  parallel(
      [&] {
        marks.shade(guarded);
        marks.blacken(guarded);
      },
      [&] {
        const colour earlier = marks.colour_of(guarded);
        const colour later = marks.colour_of(guarded);
        check(earlier != colour::invalid && later != colour::invalid, "no mark is half made");
        check(earlier == later || earlier == colour::white || later == colour::black,
              "no colour goes back");
        if (later == colour::white) reach("white");
        if (later == colour::grey) reach("grey");
        if (later == colour::black) reach("black");
      });
}

FENCEPOST_MODEL(bitmap, tricolour_publishes_each_transition, .must_reach = {"grey", "black"},
                .claim =
                    "A thread that sees a colour sees what was written before the transition "
                    "to it.") {
  tricolour_bitmap marks(two_words);
  fencepost::cell<int> object{0};
  fencepost::cell<int> scan{0};
  const bool through_grey = fencepost::choose(2) == 1;
  parallel(
      [&] {
        object.set(7);
        if (through_grey) marks.shade(guarded);
        scan.set(8);
        through_grey ? marks.blacken(guarded) : marks.mark_black(guarded);
      },
      [&] {
        const colour seen = marks.colour_of(guarded);
        if (seen == colour::white) return;
        check(object.get() == 7, "a marked object is whole");
        if (seen == colour::black) check(scan.get() == 8, "a black object's scan is complete");
        reach(seen == colour::grey ? "grey" : "black");
      });
}

FENCEPOST_MODEL(bitmap, tricolour_search_skips_second_bits, .must_reach = {"found"},
                .claim =
                    "While adjacent objects turn grey, a search takes no second bit for a "
                    "black mark.") {
  tricolour_bitmap marks(two_words);
  parallel([&] { marks.shade(guarded - 2); }, [&] { marks.shade(guarded); },
           [&] {
             check(!marks.view().first_mark(colour::black).index, "nothing is black");
             const auto grey = marks.view().previous_mark(guarded + 1, colour::grey).index;
             if (!grey) return;
             check(*grey == guarded - 2 || *grey == guarded, "a grey mark starts an object");
             reach("found");
           });
  check(marks.count_quiescent(colour::grey) == 2, "both neighbours are grey");
}

FENCEPOST_MODEL(bitmap, tricolour_lies_over_callers_memory, .must_reach = {"grey"},
                .claim = "Over the caller's memory, a thread that sees grey sees the object.") {
  std::array<std::uint64_t, 2> memory{};
  tricolour_bitmap marks(fencepost::heap_region::of_indices(two_words),
                         {memory.data(), sizeof memory});
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        object.set(7);
        check(marks.shade(guarded + 1), "the object starts white");
      },
      [&] {
        if (marks.colour_of(guarded + 1) == colour::white) return;
        check(object.get() == 7, "a marked object is whole");
        reach("grey");
      });
}

FENCEPOST_MODEL(bitmap, tricolour_raw_bit_keeps_neighbours,
                .claim = "Setting a raw bit damages its own object's mark and no other.") {
  tricolour_bitmap marks(two_words);
  parallel([&] { marks.set_bit(1); }, [&] { check(marks.shade(2), "the neighbour is shaded"); });
  check(marks.colour_of(0) == colour::invalid && marks.colour_of(2) == colour::grey,
        "both changes are kept");
}

FENCEPOST_MODEL(bitmap, tricolour_two_tracers_take_work_from_bitmap,
                .must_reach = {"child scanned by the other tracer"},
                .claim =
                    "Of two tracers that search for grey objects, one scans each, and sees the "
                    "child that the other shaded whole.") {
  constexpr std::size_t child = guarded - 2;
  tricolour_bitmap marks(guarded + 2);
  fencepost::cell<int> field{0};
  fencepost::cell<int> scanner{0};
  const auto trace = [&](int self) {
    const auto found = marks.view().previous_mark(guarded, colour::grey).index;
    if (!found || !marks.blacken(*found)) return;
    check(*found == child && field.get() == 7 && scanner.get() == 0, "it is whole and unscanned");
    scanner.set(self);
  };
  marks.shade(guarded);
  parallel(
      [&] {
        marks.blacken(guarded);
        field.set(7);
        marks.shade(child);
        trace(1);
      },
      [&] { trace(2); });
  check(marks.count_quiescent(colour::black) == 2 && scanner.get() != 0, "both were scanned");
  if (scanner.get() == 2) reach("child scanned by the other tracer");
}

FENCEPOST_MODEL(bitmap, tricolour_tracers_take_work_from_bitmap,
                .must_reach = {"child scanned by the other tracer"},
                .engines = fencepost::engine::rc11,
                .claim =
                    "Two tracers that search for what a mutator shades, and shade its child, "
                    "scan each object at most once and see it whole.") {
  constexpr std::array<std::size_t, 2> starts{guarded, guarded - 2};
  tricolour_bitmap marks(guarded + 2);
  std::array<fencepost::cell<int>, 2> fields{};
  std::array<fencepost::cell<int>, 2> scanner{};
  const auto trace = [&](int self) {
    for (int step = 0; step < 2; ++step) {
      const auto found = marks.view().previous_mark(guarded + 1, colour::grey).index;
      if (!found || !marks.blacken(*found)) continue;
      const int object = *found == starts[0] ? 0 : 1;
      check(fields[object].get() == 7 && scanner[object].get() == 0, "it is whole and unscanned");
      scanner[object].set(self);
      if (object == 0) marks.shade(starts[1]);
    }
  };
  parallel(
      [&] {
        for (auto& field : fields) field.set(7);
        marks.shade(starts[0]);
      },
      [&] { trace(1); }, [&] { trace(2); });
  for (const int object : {0, 1}) {
    check((marks.colour_of(starts[object]) == colour::black) == (scanner[object].get() != 0),
          "the scanned objects are the black ones");
  }
  if (scanner[0].get() + scanner[1].get() == 3) reach("child scanned by the other tracer");
}

FENCEPOST_MODEL(bitmap, misuse_tricolour_loser_reads_object, .expect = "data-race",
                .claim = "A failed shade is no query: it receives nothing from the winner.") {
  tricolour_bitmap marks(two_words);
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        object.set(7);
        marks.shade(0);
      },
      [&] {
        if (!marks.shade(0)) object.get();
      });
}

FENCEPOST_MODEL(bitmap, misuse_tricolour_one_granule_object, .expect = "check",
                .claim =
                    "An object of one granule shares a bit with the next, which then goes "
                    "unscanned.") {
  tricolour_bitmap marks(two_words);
  parallel([&] { marks.shade(0); }, [&] { check(marks.shade(1), "a white object is shaded"); });
}
