// The trace of the events that have run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <fencepost/trace.hpp>

#include "exact/finding.hpp"
#include "exact/step_notes.hpp"
#include "runtime/model_state.hpp"
#include "search/cycles/explanation.hpp"

namespace fencepost::detail::exact {

struct run_view {
  std::vector<const event*> in_order;
  const cycle_explanation& cycles;
  int thread_count;
  model_state& state;
  const step_notes& notes;
  bool is_partial;  // it has only some of the run's events
};

struct traced_execution {
  trace shown;
  std::map<const event*, int> step_of;  // both halves of an update share a step
  int access = -1;                      // the steps of the finding's cited accesses
  int other = -1;
  std::string subject{};  // the name of the finding's
};

traced_execution trace_run(const run_view& run, const finding& found);

}  // namespace fencepost::detail::exact
