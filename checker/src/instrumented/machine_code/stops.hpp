// What the model's thread does about an instruction at which it has stopped.
//
// An access that no hook announced is checked like a plain one. If none ever meets another
// thread's, it does not matter whether they were atomic, and the verdict stands. Otherwise the
// search is incomplete, unless an assumption promotes the access: see memory/promotion.hpp.
//
// The real instruction always runs. For a promoted access, memory holds the value that the engine
// chose for just that long, and what the instruction left there becomes the engine's store.
#pragma once

#include "instrumented/machine_code/scan.hpp"
#include "platform/machine_state.hpp"

namespace fencepost::detail::instrumented {

struct stop_point {
  platform::instruction next;
  const unseen_instruction* unseen;  // null if it is only near a hook whose access is promoted
};

// The state's tag is a stop_point.
void on_stop(platform::machine_state& stopped);

}  // namespace fencepost::detail::instrumented
