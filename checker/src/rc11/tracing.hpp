// The trace of the events that have run.
#pragma once

#include <map>
#include <span>

#include <fencepost/trace.hpp>

#include "rc11/counterexample.hpp"

namespace fencepost::detail::rc11 {

struct traced_execution {
  trace shown;
  std::map<const event*, int> step_of;  // both halves of a read-modify-write share a step
};

traced_execution trace_events(std::span<const event* const> in_order,
                              const execution_view& execution);

// A plain access of instrumented code that a finding cites. It comes just before its thread's event
// with the same index.
inline bool is_outside_graph(const event& step) { return step.stamp == 0 && step.index != 0; }

// The site whose order the event ran with: a CAS that failed has its failure order's.
inline site* applied_site(const event& step) {
  return step.failure_site != nullptr && !step.rmw ? step.failure_site : step.success_site;
}

}  // namespace fencepost::detail::rc11
