// The coloured-pointer state, the load barriers, the forwarding table and the live map on real
// threads.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <fencepost/colour_state.hpp>
#include <fencepost/forwarding_table.hpp>
#include <fencepost/live_map.hpp>
#include <fencepost/load_barrier.hpp>

#include "harness.hpp"

namespace {

using fencepost::coloured_pointer;
using fencepost::stress::require;
using fencepost::stress::worker;

// A page of objects that each hold their own index plus one, and room for every thread to copy them
// all. Both are plain memory.
struct moving_page {
  static constexpr std::size_t objects = 200;

  explicit moving_page(int threads) : words((threads + 1) * objects) {
    for (std::size_t index = 0; index < objects; ++index) words[index] = index + 1;
  }

  std::uint64_t forward(worker& self, std::size_t index) {
    const auto copy = [&] {
      const std::uint64_t own = (self.index() + 1) * objects + index;
      self.maybe_yield();
      words[own] = words[index];
      return own;
    };
    return table.forward(index, copy, [&](std::uint64_t loser) { words[loser] = 0; });
  }

  std::vector<std::uint64_t> words;
  fencepost::forwarding_table table{objects};
};

}  // namespace

FENCEPOST_STRESS(barrier, observers_see_whole_flips) {
  constexpr std::uint32_t cycles = 3000;
  fencepost::colour_state colours;
  round.parallel([&](worker& self) {
    for (std::uint32_t step = 0; step < cycles; ++step) {
      self.maybe_yield(1024);
      if (self.index() == 0) {
        colours.start_mark();
        colours.end_mark();
        colours.start_relocate();
      } else if (const std::optional<fencepost::colour_globals> seen = colours.try_observe()) {
        const std::uint64_t marked =
            seen->sequence_number % 2 == 0 ? seen->marked1_mask() : seen->marked0_mask();
        const bool relocating = seen->phase == fencepost::collector_phase::relocate;
        require(seen->masks_partition(), "good and bad partition the metadata bits");
        require(seen->good_mask == (relocating ? seen->remapped_mask() : marked),
                "the good colour fits the phase and the sequence number");
      }
    }
  });
}

// Thread 0 stores a new object in every other slot, while the rest race all three barriers on them.
FENCEPOST_STRESS(barrier, healing_keeps_stores_and_colours) {
  constexpr std::size_t count = moving_page::objects;
  moving_page page(round.threads());
  fencepost::colour_state colours;
  const fencepost::load_barrier barrier(colours);
  std::vector<fencepost::reference_slot> slots(count);
  colours.start_mark();
  for (std::size_t i = 0; i < count; ++i) barrier.store(slots[i], colours.good(i));
  colours.end_mark();
  colours.start_relocate();
  colours.start_mark();

  round.parallel([&](worker& self) {
    const auto move = [&](coloured_pointer stale) {
      const std::uint64_t offset = colours.offset_of(stale);
      const std::uint64_t moved = offset < count ? page.forward(self, offset) : offset;
      self.maybe_yield(4);
      return moved;
    };
    for (std::size_t i = 0; i < count; ++i) {
      self.maybe_yield();
      if (self.index() == 0) {
        if (i % 2 != 0) continue;
        page.words[count + i] = i + 1;
        barrier.store(slots[i], colours.good(count + i));
        continue;
      }
      const auto check_object = [&](coloured_pointer loaded) {
        require(page.words[colours.offset_of(loaded)] == i + 1, "a load gets a whole object");
      };
      if (self.one_in(2)) check_object(barrier.load_weak(slots[i], move));
      if (self.one_in(2)) check_object(barrier.load_finalizable(slots[i], move));
      if (self.index() == 1) check_object(barrier.load(slots[i], move));
    }
  });
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint64_t expected = i % 2 == 0 ? count + i : page.table.find(i).value();
    require(slots[i].load_plain() == colours.good(expected), "the store or the strong heal stands");
  }
}

FENCEPOST_STRESS(forwarding, racers_agree_while_the_page_is_recycled) {
  constexpr std::size_t count = moving_page::objects;
  moving_page page(round.threads());
  std::vector<std::vector<std::uint64_t>> places(round.threads());
  round.parallel([&](worker& self) {
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint64_t place = page.forward(self, index);
      require(page.words[place] == index + 1, "the destination is whole");
      places[self.index()].push_back(place);
    }
    if (self.index() != 0) return;
    page.table.page().retire();
    for (std::size_t index = 0; index < count; ++index) page.words[index] = 0;
  });
  for (const auto& seen : places) require(seen == places[0], "all agree on every destination");
  require(!page.table.page().retain(), "the page stays released");
}

// Each cycle marks its own third of the objects, so any other mark that shows is stale.
FENCEPOST_STRESS(live_map, each_cycle_counts_its_own_marks) {
  const std::size_t size = 1 + round.below(5000);
  fencepost::live_map map(size);
  for (std::uint64_t cycle = 1; cycle <= 3; ++cycle) {
    const std::size_t first = cycle - 1;
    std::atomic<std::uint64_t> strong_winners{0};
    round.parallel([&](worker& self) {
      for (std::size_t index = first; index < size; index += 3) {
        self.maybe_yield(64);
        const std::size_t other = self.below(size);
        require(other % 3 == first || map.strength(cycle, other) == fencepost::mark_strength{},
                "stale marks are invisible");
        if (self.one_in(2) && map.mark_weak(cycle, index)) map.add_live(cycle, {1, 16});
        const fencepost::strong_mark result = map.mark_strong(cycle, index);
        if (result == fencepost::strong_mark::first) map.add_live(cycle, {1, 16});
        if (result != fencepost::strong_mark::lost) {
          strong_winners.fetch_add(1, std::memory_order_relaxed);
        }
      }
    });
    std::uint64_t live = 0;
    map.for_each(cycle, [&](std::size_t index) {
      require(index == first + 3 * live++, "exactly this cycle's marks are live");
    });
    require(first + 3 * live >= size, "no mark was erased");
    require(strong_winners == live, "each object has one strong winner");
    require(map.totals(cycle) == fencepost::live_totals{live, 16 * live}, "each counts once");
  }
}
