// Symmetry reduction for the threads of parallel_symmetric().
//
// Until its first decision (a read, an atomic write, a choice or a spawn) each such thread does the
// same. In any execution they can be renumbered so that
//
//   1. no thread's first decision lies in the causal prefix of an earlier thread's, and
//   2. where that leaves a choice, their first decisions follow coherence order.
//
// For 1, each thread begins with a `follow` event that puts the previous thread's first decision,
// its leader, in its causal prefix, though it does not happen before it. For 2, the search treats
// graphs that break the order as inconsistent. The default choice never does, so the search stays
// exact for the executions that remain, and every other one is a renumbering of one of those.
#pragma once

#include "graph/event.hpp"

namespace fencepost::detail::exact {

inline bool is_decision(const event& step) {
  if (step.kind == event_kind::write) return !step.is_plain();
  return step.kind != event_kind::passive_read && step.kind != event_kind::fence &&
         step.kind != event_kind::follow;
}

// The leader of a new read or write, or null if it is not an interchangeable thread's first
// decision.
inline const event* leader_of(const event& access) {
  const event* earlier = access.prev;
  while (!is_decision(*earlier) && earlier->kind != event_kind::follow) earlier = earlier->prev;
  if (earlier->kind != event_kind::follow || earlier->leader == nullptr) return nullptr;
  const event& leader = *earlier->leader;
  return leader.loc == access.loc && leader.kind == access.kind ? &leader : nullptr;
}

inline bool follows_its_leader(const event& access) {
  if (access.leader == nullptr) return true;
  const event& leader = *access.leader;
  if (access.kind == event_kind::write) return access.co_index > leader.co_index;
  return access.source->co_index >= leader.source->co_index ||
         in_porf_prefix(leader, *access.source);
}

}  // namespace fencepost::detail::exact
