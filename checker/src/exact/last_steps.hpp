// The part of a long execution that its trace shows.
#pragma once

#include <vector>

#include "exact/finding.hpp"

namespace fencepost::detail::exact {

// Of these events, in their order: the last ones, the last few of each thread, those that the
// finding cites, and the writes that all of those read.
std::vector<const event*> last_steps_of(const std::vector<const event*>& in_order,
                                        const finding& found);

}  // namespace fencepost::detail::exact
