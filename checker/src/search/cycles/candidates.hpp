// Where a graph could gain a cycle: a read that does not acquire, and a write to its location in
// another thread that follows from it. Moving the read to that write proposes a new core.
#pragma once

#include <vector>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// Whether it may be the write of a candidate: a store, the write half of an update, or a CAS that
// failed, with some such read in its causal prefix.
bool has_candidates(const event& write);

// Adds the cores that those reads propose. They may have steps that lead to no cycle, their values
// are guesses, and few of them are real.
void propose_cores(const graph& searched, const event& write, std::vector<core>& proposed);

}  // namespace fencepost::detail::exact
