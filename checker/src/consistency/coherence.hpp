// Coherence and atomicity, which every memory model here has. The search offers no choice that
// breaks them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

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

// The same axioms, for an event of a graph that was not built by the search. A plain read that
// races has no true source, so it binds nothing.
inline bool keeps_coherence(const event& step) {
  if (step.kind != event_kind::read && step.kind != event_kind::write) return true;
  if (step.is_write_half() && step.co_index != step.prev->source->co_index + 1) return false;
  const std::vector<event*>& co = step.loc->co;
  const std::uint32_t own =
      step.kind == event_kind::read ? step.source->co_index + 1 : step.co_index;
  for (std::size_t slot = own; slot < co.size(); ++slot) {
    if (happens_before(*co[slot], *step.prev)) return false;
    for (const event* read = co[slot]->readers; read != nullptr; read = read->next_reader) {
      const bool binds = read->kind == event_kind::read || happens_before(*co[slot], *read);
      if (binds && happens_before(*read, *step.prev)) return false;
    }
  }
  return true;
}

}  // namespace fencepost::detail::exact
