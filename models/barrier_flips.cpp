// Models of <fencepost/colour_state.hpp>.
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fencepost/colour_state.hpp>
#include <fencepost/model.hpp>

namespace {

using fencepost::check;
using fencepost::colour_globals;
using fencepost::colour_state;
using fencepost::engine;
using fencepost::parallel;
using fencepost::reach;

void flip_once(colour_state& colours) {
  switch (colours.phase()) {
    case fencepost::collector_phase::relocate:
      return colours.start_mark();
    case fencepost::collector_phase::mark:
      return colours.end_mark();
    case fencepost::collector_phase::mark_completed:
      return colours.start_relocate();
  }
}

// An observer races with `flips` flips, and may report only a state that stood between two of them.
void observe_during(int flips) {
  colour_state colours;
  std::optional<colour_globals> seen;
  parallel(
      [&] {
        for (int i = 0; i < flips; ++i) flip_once(colours);
      },
      [&] { seen = colours.try_observe(); });
  if (!seen) return reach("refused");

  colour_state replica;
  for (int i = 0; i <= flips; ++i) {
    if (replica.try_observe() == seen) return reach("after " + std::to_string(i));
    flip_once(replica);
  }
  check(false, "the globals that an observer reports stood together");
}

// Finds a mask as another process does: by name, through the exported address.
std::uint64_t read_exported_mask(const colour_state& colours, std::string_view name) {
  for (const fencepost::exported_global& global : colours.exported().globals) {
    if (global.name != name) continue;
    return static_cast<const fencepost::atomic<std::uint64_t>*>(global.address)
        ->load(std::memory_order_seq_cst);
  }
  check(false, "the mask is exported");
  return 0;
}

}  // namespace

FENCEPOST_MODEL(barrier, observer_never_sees_a_torn_flip,
                .must_reach = {"refused", "after 0", "after 1"},
                .claim = "An observer reports the globals from before a flip or after it.") {
  observe_during(1);
}

FENCEPOST_MODEL(barrier, observer_never_mixes_flips,
                .must_reach = {"refused", "after 0", "after 1", "after 2", "after 3", "after 4"},
                .engines = engine::rc11,
                .claim = "An observer that a whole cycle overtakes still reports one state.") {
  observe_during(4);
}

FENCEPOST_MODEL(barrier, ignoring_the_flip_counter_tears, .expect = "check",
                .claim = "Without the flip counter, even seq_cst reads of the masks are torn.") {
  colour_state colours;
  parallel([&] { colours.start_mark(); },
           [&] {
             const std::uint64_t good = read_exported_mask(colours, "good_mask");
             const std::uint64_t bad = read_exported_mask(colours, "bad_mask");
             check((good ^ bad) == colours.metadata_mask(), "good and bad partition the metadata");
           });
}

FENCEPOST_MODEL(barrier, flipping_outside_a_safepoint_races, .expect = "data-race",
                .claim = "A flip races with a mutator that no safepoint has stopped.") {
  colour_state colours;
  parallel([&] { colours.start_mark(); }, [&] { colours.good(8); });
}
