// The work-stealing deque and its termination on real threads. Objects are plain, so a second taker
// or a missing publication is a race for ThreadSanitizer as well as a wrong count.
#include <cstddef>
#include <optional>
#include <vector>

#include <fencepost/work_deque.hpp>
#include <fencepost/work_stealing.hpp>

#include "harness.hpp"

namespace {

using fencepost::stress::require;
using fencepost::stress::worker;
using item_deque = fencepost::work_deque<std::size_t>;

constexpr int item_is_ready = 1;
constexpr int item_is_taken = 2;

void take_item(int& object) {
  require(object == item_is_ready, "an item is whole, and is taken once");
  object = item_is_taken;
}

}  // namespace

// The owner keeps the deque nearly empty, which is where it meets the thieves.
FENCEPOST_STRESS(deque, each_item_has_one_taker) {
  constexpr std::size_t items = 600;
  item_deque deque({.capacity = std::size_t{1} << round.below(4)});
  std::vector<int> objects(items);
  const auto use = [&](std::optional<std::size_t> item) {
    if (item) take_item(objects[*item]);
    return item.has_value();
  };
  round.parallel([&](worker& self) {
    if (self.index() != 0) {
      for (std::size_t step = 0; step < 3 * items; ++step) {
        self.maybe_yield(128);
        use(deque.steal());
      }
      return;
    }
    for (std::size_t item = 0; item < items; ++item) {
      objects[item] = item_is_ready;
      deque.push(item);
      self.maybe_yield(128);
      if (!self.one_in(3)) continue;
      while (use(deque.pop())) {
      }
    }
  });
  while (use(deque.pop())) {
  }
  for (const int object : objects) require(object == item_is_taken, "no item is lost");
}

// Each phase walks a tree of its own, from a chain to one that overflows, with no barrier between.
FENCEPOST_STRESS(stealing, phases_end_when_all_is_done) {
  constexpr std::size_t phases = 3;
  constexpr std::size_t nodes = 150;
  const std::size_t children = 1 + round.below(8);
  fencepost::work_stealing_set<std::size_t> work(round.threads(),
                                                 {.capacity = std::size_t{1} << round.below(5)});
  std::vector<int> objects(phases * nodes);
  round.parallel([&](worker& self) {
    for (std::size_t root = 0; root < objects.size(); root += nodes) {
      const auto push = [&](std::size_t item, item_deque& own) {
        objects[item] = item_is_ready;
        own.push(item);
      };
      if (static_cast<int>(root / nodes % round.threads()) == self.index()) {
        push(root, work.deque(self.index()));
      }
      work.drain(self.index(), [&](std::size_t item, item_deque& own) {
        require(item - root < nodes, "an item is visited in its own phase");
        self.maybe_yield();
        take_item(objects[item]);
        const std::size_t first = (item - root) * children + 1;
        for (std::size_t child = first; child < first + children && child < nodes; ++child) {
          push(root + child, own);
        }
      });
      for (std::size_t item = root; item < root + nodes; ++item) {
        require(objects[item] == item_is_taken, "the phase ends after its last visit");
      }
    }
  });
}
