// Coherence and atomicity, which every memory model here has. The search offers no choice that
// breaks them.
#pragma once

#include <cstdint>

#include "graph/event.hpp"

namespace fencepost::detail::exact {

// The coherence index of the latest write to `loc` that happens before `point`, or is read by
// something that does. A read after `point` takes that write or a later one; a write goes after it.
inline std::uint32_t coherence_floor(const location& loc, const event& point) {
  auto slot = static_cast<std::uint32_t>(loc.co.size() - 1);
  for (; slot > 0; --slot) {
    const event& write = *loc.co[slot];
    if (happens_before(write, point)) return slot;
    for (const event* read = write.readers; read != nullptr; read = read->next_reader) {
      if (happens_before(*read, point)) return slot;
    }
  }
  return 0;
}

// Whether a write at this slot would part a read-modify-write from its source.
inline bool splits_rmw(const location& loc, std::uint32_t slot) {
  return slot < loc.co.size() && loc.co[slot]->rmw;
}

}  // namespace fencepost::detail::exact
