// The part of an execution that leads to its failure, in the order that is easiest to follow.
//
// The order depends on the execution alone, and not on how the search came to it: each thread runs
// for as long as it can. It is an interleaving if the execution is one, so a read is stale here
// only if it has to be.
#pragma once

#include <vector>

#include <fencepost/result.hpp>

#include "report/trace_edges.hpp"

namespace fencepost::detail {

struct trace_story {
  // Indices of steps. It has no statistic, and no construction or destruction that is not at fault.
  std::vector<int> steps;
  // The rest are by index in the trace.
  std::vector<int> position;    // in `steps`, or -1
  std::vector<int> overwriter;  // the next write in the story that overwrites what it read or wrote
  std::vector<bool> is_cause;   // false for a write that only came too late, and its own causes

  // A write that stands above the step, although it overwrites what the step read or wrote.
  int missed_by(int index) const {
    const int write = overwriter[index];
    return write >= 0 && position[write] < position[index] ? write : -1;
  }
};

// These failures strike between steps, so a trace ends with a row that says in which thread.
bool strikes_between_steps(const failure& failed);

trace_story story_of(const failure& failed, const trace_edges& edges);

}  // namespace fencepost::detail
