// The names of locations and pointers, in every kind of build.
#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include <fencepost/model.hpp>
#include <fencepost/padded.hpp>

#include "relaxed.hpp"

namespace {

using fencepost::atomic;
using fencepost::cell;
using fencepost::check;
using fencepost::parallel;

struct parcel {
  cell<int> height{0};
  cell<int> weight{0};
};

struct depot {
  cell<int> number{0};
  std::array<atomic<parcel*>, 2> shelves{};
  fencepost::padded<atomic<int>> visits;
};

struct registry {
  static inline atomic<int> count{0};
};

std::array<std::array<atomic<int>, 3>, 2> grid{};

// Fails if both threads add to it.
void count_twice(atomic<int>& counter) {
  parallel([&] { counter.store(counter.load(relaxed) + 1, relaxed); },
           [&] { counter.store(counter.load(relaxed) + 1, relaxed); });
  check(counter.load(relaxed) == 2, "both are counted");
}

}  // namespace

// shows: store station->shelves[1] = &parcel#1 (relaxed)
// shows: load station->shelves[1]: &parcel#1 (relaxed)
// shows: parcel#1.weight
// shows: station->shelves[1] does not synchronise the threads
// hides: tolerate
FENCEPOST_MODEL(names, heap_objects) {
  const auto station = std::make_unique<depot>();
  parallel([&] { station->shelves[1].store(new parcel, relaxed); },
           [&] {
             if (parcel* found = station->shelves[1].load(relaxed)) found->weight.set(3);
           });
}

// shows: check failed: both are counted
// shows: store local.visits = 1
// shows: no read is stale
FENCEPOST_MODEL(names, padded_member) {
  depot local;
  count_twice(*local.visits);
}

// shows: store grid[1][2] = 1
FENCEPOST_MODEL(names, global_element) { count_twice(grid[1][2]); }

// shows: store registry::count = 1
FENCEPOST_MODEL(names, static_member) { count_twice(registry::count); }

// shows: store depots[2].visits = 1
FENCEPOST_MODEL(names, vector_element) {
  std::vector<depot> depots(3);
  count_twice(*depots[2].visits);
}

// shows: store shared->visits = 1
FENCEPOST_MODEL(names, shared_pointer) {
  const auto shared = std::make_shared<depot>();
  parallel([&] { shared->visits->store(1, relaxed); },
           [&] { check(shared->visits->load(relaxed) == 0, "nobody has come"); });
}

// shows: store the tally = 1
// hides: store counter
FENCEPOST_MODEL(names, label_wins) {
  atomic<int> counter{0};
  fencepost::label(&counter, "the tally");
  count_twice(counter);
}

// shows: store chosen = &parcels[1] (relaxed)
FENCEPOST_MODEL(names, pointer_to_local) {
  std::array<parcel, 2> parcels;
  atomic<parcel*> chosen{nullptr};
  parallel([&] { chosen.store(&parcels[1], relaxed); },
           [&] { check(chosen.load(relaxed) == nullptr, "none is chosen"); });
}

// shows: crash: segmentation fault
// shows: load target: null (relaxed)
FENCEPOST_MODEL(names, crash) {
  int number = 0;
  atomic<int*> target{&number};
  parallel([&] { target.store(nullptr, relaxed); }, [&] { *target.load(relaxed) = 1; });
}
