// What follows from a core's edges alone.
#pragma once

#include <cstdint>
#include <vector>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// One for each step. A vector<bool> takes several times as long.
using step_flags = std::vector<std::uint8_t>;

// For each step, whether it lies on a cycle or between two.
step_flags cyclic_steps(const core& shaped);

// Drops the steps that lead to no cycle. False if that is all of them.
bool restrict_to_cycles(core& shaped);

// Puts the steps in an order that keeps to happens-before, so that they can run in it. A read then
// comes before its source only where a cycle demands that, and never before a write from which it
// acquires. False if there is no such order.
bool order_to_run(core& shaped);

// The same for cores that have the same steps, sources and coherence, whatever their order, their
// addresses and the numbers of their threads.
std::uint64_t identity_of(const core& shaped);

// Tells apart, as well, cores that could run differently: by their values, addresses, sites and
// numbers.
std::uint64_t identity_with_values(const core& shaped);

}  // namespace fencepost::detail::exact
