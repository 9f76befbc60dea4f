// Data races, and uses of an object after its destruction.
#pragma once

#include <functional>

#include <vector>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

inline bool needs_live_object(const event& access) { return !access.access.rule.may_follow_free; }

const event* find_unordered_access(const event& access);

// Another access that races with this one, or the destruction that happens before it; or null.
// The rest of the graph has no race, so every older access is ordered with the last plain write.
// `alone` says that every other thread has been joined.
inline const event* find_conflict(const event& access, bool alone = false) {
  if (!needs_live_object(access)) return nullptr;
  const std::vector<event*>& co = access.loc->co;
  const bool plain_write = access.kind == event_kind::write && access.is_plain();
  const event& base = *co[co.size() - (plain_write ? 2 : 1)]->plain_base;
  if (!happens_before(base, access)) return &base;
  if (base.op == operation::destroy && access.op != operation::construct) return &base;
  const bool has_rivals =
      access.is_plain() || (access.kind == event_kind::write && access.loc->passive_reads != 0);
  return has_rivals && !alone ? find_unordered_access(access) : nullptr;
}

// An access to the location that does not happen before `point`, or null.
const event* find_access_not_before(const location& loc, const event& point);

// The read through which `earlier` reaches `later` without happening before it, or null. `later` is
// the last step of the racing thread, or the spawn that began it.
const event* find_broken_link(const graph& searched, const position& earlier, const event& later,
                              int racing_thread,
                              const std::function<bool(const event&)>& is_ignored);

}  // namespace fencepost::detail::exact
