// The axiom that rc11-lb has in place of RC11's ban on cycles: every cycle has a write that
// overtakes an earlier read of its thread, because nothing holds it back.
#pragma once

#include <cstdint>
#include <vector>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// A read of another thread's write, and a later write that another thread reads, both on cycles.
struct cycle_link {
  int read;
  int write;
  bool held_back;
};

// Until a core's values are settled, a CAS may yet succeed or fail, and so have either order.
enum class outcomes : std::uint8_t { open, settled };

// A link is held back by orders, by its location, or by one of the core's dependencies.
std::vector<cycle_link> links_of(const core& cyclic, outcomes known);

// Whether no cycle is held back all the way round. No value then comes out of thin air.
bool is_grounded(const core& cyclic, const std::vector<cycle_link>& links);

// The fewest links of a grounded core that, if they were held back too, would forbid it.
std::vector<cycle_link> links_to_hold_back(const core& cyclic,
                                           const std::vector<cycle_link>& links);

}  // namespace fencepost::detail::exact
