// Tells a deadlock or a livelock from a graph in which a thread has only not yet seen a newer
// value.
#pragma once

#include <array>
#include <cstdint>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

enum class waiting : std::uint8_t { no, discarded, spinning, at_last_event };

struct thread_wait {
  waiting why = waiting::no;
  std::uint32_t mark = 0;  // for a spinning thread, its last event before the failed evaluation
  place where = nowhere;
  bool counts_turns = false;  // so it may yet end by itself
};

using thread_waits = std::array<thread_wait, thread_numbers>;

// For a graph to which no thread can add: whether the waiting threads never go on.
bool waits_for_ever(const graph& searched, const thread_waits& waits);

}  // namespace fencepost::detail::exact
