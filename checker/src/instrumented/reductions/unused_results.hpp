// Finds the counters that a trace can leave out, such as statistics.
#pragma once

#include "instrumented/reductions/hooked_read.hpp"

namespace fencepost::detail::instrumented {

// Straight after an operation, in a run that is being described. A relaxed fetch_add or fetch_sub
// is noted if its thread would go on in the same way whatever it returned.
void note_if_result_is_unused(const hooked_read& read, atomic_outcome outcome);

}  // namespace fencepost::detail::instrumented
