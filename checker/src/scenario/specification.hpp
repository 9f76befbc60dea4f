// A scenario's calls, matched with the operations of a specification.
#pragma once

#include <vector>

#include <fencepost/scenario/specification.hpp>

namespace fencepost::detail {

struct planned_call {
  const scenario_operation* operation;
  const call* made;
  caller by;
};

// By id: the setup, each thread in turn, the teardown. Throws std::invalid_argument for a call that
// the specification does not allow.
std::vector<planned_call> plan(const any_specification& spec, const scenario& calls);

}  // namespace fencepost::detail
