// The trace of the events that have run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <fencepost/trace.hpp>

#include "exact/finding.hpp"
#include "search/cycles/explanation.hpp"

namespace fencepost::detail::exact {

struct run_view {
  std::vector<const event*> in_order;
  const cycle_explanation& cycles;
  int thread_count;
  const std::map<const void*, std::string>& labels;
  const std::map<const event*, source_place>& callers;  // better than an event's own place
};

struct traced_execution {
  trace shown;
  std::map<const event*, int> step_of;  // both halves of an update share a step
  int access = -1;                      // the steps of the finding's cited accesses
  int other = -1;
};

traced_execution trace_run(const run_view& run, const finding& found);

}  // namespace fencepost::detail::exact
