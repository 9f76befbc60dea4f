// The axiom that rc11-lb has in place of RC11's ban on cycles: held-back; rfe is acyclic.
#pragma once

#include <cstdint>
#include <vector>

#include "run.hpp"

namespace fencepost::oracle::cycles {

enum class standing : std::uint8_t {
  acyclic,   // RC11 has it too
  steady,    // each cycle has a store that overtakes across the same atomic steps, whatever is read
  unsteady,  // allowed, but some cycle has no such store
  forbidden,
};

// The graph has an initial write for each location, and then `steps`.
standing judge_cycles(const listing& subject, const std::vector<step>& steps,
                      const execution& graph);

}  // namespace fencepost::oracle::cycles
