// Load-buffering races: where a read could see a write that follows it causally, if the memory
// model allowed that.
#pragma once

#include <set>
#include <utility>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

using site_pairs = std::set<std::pair<const site*, const site*>>;

// Adds the reads that form such a race with an access that may write, and has not yet been given a
// source or a place.
void find_load_buffering(const graph& searched, const event& access, site_pairs& found);

}  // namespace fencepost::detail::exact
