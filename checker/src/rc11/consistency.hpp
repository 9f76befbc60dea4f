// RC11's two axioms that a choice can break: coherence, and the order of seq_cst operations (psc).
// Atomicity is kept by where writes are placed, and acyclic reads-from by what may be revisited.
#pragma once

#include <array>
#include <cstdint>

#include "rc11/graph.hpp"

namespace fencepost::detail::rc11 {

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

// Searches psc backwards. Program order is part of psc, so what a search has reached is a prefix of
// each thread, and one number per thread records it.
class psc_checker {
 public:
  explicit psc_checker(const graph& checked) : graph_(checked) {}

  // `added` is last in its thread, nothing happens after it, and psc was acyclic without it.
  bool allows(const event& added) {
    if (graph_.sc_events() < 2) return true;
    const event& write = added.kind == event_kind::read ? *added.source : added;
    // With the latest write, nothing in psc follows it.
    if (write.co_index + 1 == added.loc->co.size() || !is_atomic(added.act)) return true;
    return !closes_cycle(added);
  }

 private:
  bool closes_cycle(const event& added);
  bool precedes_itself(const event& start);
  void expand(const event& node);
  void expand_fence(const event& fence);
  void add_scb_sources_of(const event& target);
  void add_same_location_sources_of(const event& read);
  void add_writes_and_readers_before(location& loc, std::uint32_t slot);
  void add_fences_eco_before(const event& read);
  void add_source(const event& source);
  void add_fences_before(const event& point);
  void add_fences_within(const vector_clock& clock, int except_thread);
  void reach(int thread, std::uint32_t index);
  bool is_settled(const event& checked) const {
    return checked.index <= (*settled_)[checked.thread];
  }
  location& visit(location& loc) const;

  const graph& graph_;
  const vector_clock* settled_ = nullptr;
  vector_clock reached_;   // every seq_cst event up to here precedes the start
  vector_clock expanded_;  // and these have had their own predecessors added
  vector_clock fenced_;    // events that have been expanded as happening before a fence
  thread_set unexpanded_ = 0;
  std::uint64_t search_ = 0;
};

}  // namespace fencepost::detail::rc11
