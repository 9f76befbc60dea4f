#include <optional>

#include <fencepost/model.hpp>

#include "ring.hpp"

FENCEPOST_MODEL(ring, delivers_a_value, .must_reach = {"popped"}) {
  ring<int, 2> queue;
  const auto consume = [&] {
    const std::optional<int> value = queue.pop();
    if (!value) return;
    fencepost::check(*value == 7, "the value is the one pushed");
    fencepost::reach("popped");
  };
  fencepost::parallel([&] { queue.push(7); }, consume);
}

// The third value goes into the slot that the first came out of.
FENCEPOST_MODEL(ring, reuses_a_slot, .must_reach = {"wrapped"}) {
  ring<int, 2> queue;
  queue.push(1);
  queue.push(2);
  const auto produce = [&] {
    if (queue.push(3)) fencepost::reach("wrapped");
  };
  fencepost::parallel(produce, [&] { fencepost::check(queue.pop() == 1, "first in, first out"); });
}
