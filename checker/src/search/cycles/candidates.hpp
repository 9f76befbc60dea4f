// Where a graph could gain a cycle: a read that does not acquire, and a write to its location in
// another thread that follows from it. Moving the read to that write proposes a new core.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// Whether it may be the write of a candidate: a store, the write half of an update, or a CAS that
// failed, with some such read in its causal prefix.
bool has_candidates(const event& write);

// Answers has_candidates() for the events of one graph, which must come newest first. If no other
// thread's read of a location leads to a write, none leads to its thread's earlier writes there, so
// a long history is searched once and not for each of them.
class candidate_screen {
 public:
  bool passes(const event& write);

 private:
  // By location, common prefix and thread.
  std::map<std::tuple<const location*, const vector_clock*, int>, bool> is_read_by_others_;
};

// Adds the cores that those reads propose. They may have steps that lead to no cycle, their values
// are guesses, and few of them are real.
void propose_cores(const graph& searched, const event& write, std::vector<core>& proposed);

}  // namespace fencepost::detail::exact
