// What can be wrong with a graph: a race, a use after destruction, threads that wait for ever, and,
// as a warning, a load-buffering race.
#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <utility>

#include "rc11/graph.hpp"

namespace fencepost::detail::rc11 {

const event* find_unordered_access(const event& access);

// Another access that races with this one, or the destruction that happens before it; or null.
// The rest of the graph has no race, so every older access is ordered with the last plain write.
// `alone` says that every other thread has been joined.
inline const event* find_conflict(const event& access, bool alone = false) {
  // A condition variable may be destroyed once its waiters have been notified.
  if (access.act == action::wake) return nullptr;
  const std::vector<event*>& co = access.loc->co;
  const bool plain_write = access.kind == event_kind::write && is_plain(access.act);
  const event& base = *co[co.size() - (plain_write ? 2 : 1)]->plain_base;
  if (!happens_before(base, access)) return &base;
  if (base.act == action::destroy && access.act != action::construct) return &base;
  const bool has_rivals =
      is_plain(access.act) || (access.kind == event_kind::write && access.loc->touches != 0);
  return has_rivals && !alone ? find_unordered_access(access) : nullptr;
}

// An access to the location that does not happen before `point`, or null.
const event* find_access_not_before(const location& loc, const event& point);

// The read through which `earlier` reaches `later` without happening before it, or null.
const event* find_broken_link(const graph& searched, const event& earlier, const event& later);

using site_pairs = std::set<std::pair<const site*, const site*>>;

// Adds the reads that form a load-buffering race with an operation that may write, and has not yet
// been given a source or a slot.
void find_load_buffering(const graph& searched, const event& operation, site_pairs& found);

enum class waiting : std::uint8_t { no, discarded, spinning, at_last_event };

struct thread_wait {
  waiting why = waiting::no;
  std::uint32_t mark = 0;  // for a spinning thread, its last event before the failed evaluation
  place where = nowhere;
};

// For a graph to which no thread can add: whether it is an execution in which the waiting threads
// never go on, as opposed to one in which some thread has merely not yet seen a newer value.
bool waits_for_ever(const graph& searched, const std::array<thread_wait, thread_numbers>& waits);

}  // namespace fencepost::detail::rc11
