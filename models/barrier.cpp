// Models of <fencepost/load_barrier.hpp>.
#include <atomic>
#include <cstdint>
#include <optional>

#include <fencepost/colour_state.hpp>
#include <fencepost/forwarding_table.hpp>
#include <fencepost/load_barrier.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::coloured_pointer;
using fencepost::parallel;
using fencepost::reach;

// One slot, whose object has moved from old_place to new_place. Marking has just begun, so the
// slot's colour is bad for every barrier, and each heals it to a different one.
struct stale_slot {
  static constexpr std::uint64_t old_place = 8;
  static constexpr std::uint64_t new_place = 16;
  static constexpr std::uint64_t other_object = 24;

  stale_slot() {
    colours.start_mark();
    slot.store_plain(colours.good(old_place));
    colours.end_mark();
    colours.start_relocate();
    colours.start_mark();
  }

  static std::uint64_t remap(coloured_pointer stale) {
    const std::uint64_t offset = stale & 0xFF;
    return offset == old_place ? new_place : offset;
  }

  coloured_pointer load() { return barrier.load(slot, remap); }
  coloured_pointer load_weak() { return barrier.load_weak(slot, remap); }
  coloured_pointer load_finalizable() { return barrier.load_finalizable(slot, remap); }

  fencepost::colour_state colours;
  fencepost::load_barrier barrier{colours};
  fencepost::reference_slot slot{0};
};

}  // namespace

FENCEPOST_MODEL(barrier, store_publishes_the_object, .must_reach = {"null", "object"},
                .claim = "A load that passes on a stored pointer sees the object initialised.") {
  fencepost::colour_state colours;
  const fencepost::load_barrier barrier(colours);
  fencepost::reference_slot slot{0};
  fencepost::cell<int> object{0};
  parallel(
      [&] {
        object.set(7);
        barrier.store(slot, colours.good(0));
      },
      [&] {
        const coloured_pointer loaded = barrier.load(slot, [](coloured_pointer) {
          check(false, "null and good pointers pass");
          return std::nullopt;
        });
        if (loaded == 0) return reach("null");
        check(object.get() == 7, "the object is whole");
        reach("object");
      });
}

FENCEPOST_MODEL(
    barrier, healing_publishes_the_copy, .must_reach = {"fast path", "lost the race"},

    .claim = "Racing loads get one whole copy, by the slow path or from a healed slot.") {
  fencepost::colour_state colours;
  colours.start_mark();
  fencepost::reference_slot slot{colours.good(9)};
  colours.end_mark();
  colours.start_relocate();
  const fencepost::load_barrier barrier(colours);
  fencepost::forwarding_table table(1);
  fencepost::cells<int> copies(2);
  coloured_pointer loaded[2]{};
  fencepost::parallel_n(2, [&](int self) {
    bool slow = false;
    loaded[self] = barrier.load(slot, [&](coloured_pointer) {
      slow = true;
      copies.set(self, 7);
      return table.insert(0, self);
    });
    const std::uint64_t copy = colours.offset_of(loaded[self]);
    check(copies.get(copy) == 7, "the copy is whole");
    if (static_cast<int>(copy) != self) reach(slow ? "lost the race" : "fast path");
  });
  check(loaded[0] == loaded[1] && slot.load_plain() == loaded[0], "all agree on one copy");
}

FENCEPOST_MODEL(
    barrier, healing_never_overwrites_a_store, .must_reach = {"old", "new"},
    .claim = "A mutator's store, of null too, outlasts any barrier that races with it.") {
  stale_slot heap;
  const coloured_pointer stored =
      fencepost::choose(2) == 0 ? 0 : heap.colours.good(stale_slot::other_object);
  const int kind = fencepost::choose(3);
  parallel(
      [&] { heap.barrier.store(heap.slot, stored); },
      [&] {
        const std::uint64_t offset = heap.colours.offset_of(
            kind == 0 ? heap.load() : (kind == 1 ? heap.load_weak() : heap.load_finalizable()));
        if (offset == stale_slot::new_place) return reach("old");
        check(offset == heap.colours.offset_of(stored), "a load gets one of the two values");
        reach("new");
      });
  check(heap.slot.load_plain() == stored, "the store stands");
}

FENCEPOST_MODEL(
    barrier, strong_healing_upgrades_weak,
    .claim = "Whichever of a weak and a strong barrier heals first, the slot ends good.") {
  stale_slot heap;
  const coloured_pointer good = heap.colours.good(stale_slot::new_place);
  parallel([&] { check(heap.load() == good, "a strong load is good"); },
           [&] {
             check(heap.load_weak() == (stale_slot::new_place | heap.colours.remapped_mask()),
                   "a weak load is remapped");
           });
  check(heap.slot.load_plain() == good, "the strongest colour stands");
}

FENCEPOST_MODEL(
    barrier, colours_never_weaken, .must_reach = {"upgraded a finalizable pointer"},
    .relacy_preemptions = 3,
    .claim = "With all three barriers racing, a slot that has passed one passes it again.") {
  stale_slot heap;
  const auto never = [](coloured_pointer) {
    check(false, "a healed slot passes");
    return std::nullopt;
  };
  parallel([&] { heap.load_weak(); },
           [&] {
             heap.load_finalizable();
             heap.barrier.load_finalizable(heap.slot, never);
           },
           [&] {
             heap.barrier.load(heap.slot, [&](coloured_pointer stale) {
               if (stale & heap.colours.finalizable_mask()) reach("upgraded a finalizable pointer");
               return stale_slot::remap(stale);
             });
             heap.barrier.load(heap.slot, never);
           });
  check(heap.slot.load_plain() == heap.colours.good(stale_slot::new_place), "the slot ends good");
}

FENCEPOST_MODEL(barrier, upgrading_never_overwrites_a_store,
                .claim = "A heal that retries after a weak barrier's still yields to a store.") {
  stale_slot heap;
  const coloured_pointer stored = heap.colours.good(stale_slot::other_object);
  parallel([&] { heap.load(); }, [&] { heap.load_weak(); },
           [&] { heap.barrier.store(heap.slot, stored); });
  check(heap.slot.load_plain() == stored, "the store stands");
}

FENCEPOST_MODEL(barrier, healing_never_writes_null, .must_reach = {"dead", "revived"},
                .claim = "A slow path that finds its object dead leaves the slot to others.") {
  stale_slot heap;
  parallel([&] { check(heap.load() != 0, "the strong load finds the object"); },
           [&] {
             const auto dead = [](coloured_pointer) { return std::nullopt; };
             reach(heap.barrier.load_weak(heap.slot, dead) == 0 ? "dead" : "revived");
           });
  check(heap.slot.load_plain() == heap.colours.good(stale_slot::new_place), "the slot ends good");
}

FENCEPOST_MODEL(barrier, storing_a_bad_pointer_is_lost, .expect = "check",
                .claim = "A bad pointer that bypasses store() may be overwritten by a heal.") {
  stale_slot heap;
  const coloured_pointer bad = stale_slot::other_object | heap.colours.remapped_mask();
  parallel([&] { heap.load(); }, [&] { heap.slot.store(bad, std::memory_order_release); });
  check(heap.colours.offset_of(heap.slot.load_plain()) == stale_slot::other_object,
        "the store stands");
}

FENCEPOST_MODEL(barrier, skipping_a_slot_hides_it, .expect = "check",
                .claim = "A slot that one marking skips looks good to the next, and stays stale.") {
  stale_slot heap;
  heap.colours.end_mark();
  heap.colours.start_relocate();
  heap.colours.start_mark();
  parallel([&] {
    check(heap.colours.offset_of(heap.load()) == stale_slot::new_place, "the load is remapped");
  });
}
