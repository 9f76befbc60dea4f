// Tells the story of a cycle in the order in which a processor could have run it.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

// An update is named by its read half.
struct overtaking {
  const event* write;
  const event* read;
};

struct cycle_explanation {
  // The frozen events. Each read comes after its source, so some writes come before earlier reads.
  std::vector<const event*> in_order;
  std::vector<overtaking> shown;         // those writes
  std::vector<overtaking> to_hold_back;  // an order in each of these would forbid the execution
  std::string core;                      // for a replay token
};

// Empty if the graph has no frozen core.
cycle_explanation explain_cycles(const graph& searched);

}  // namespace fencepost::detail::exact
