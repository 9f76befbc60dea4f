// Turns the graph of a failed execution into a failure: its trace, and words for what went wrong.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <fencepost/result.hpp>

#include "rc11/graph.hpp"

namespace fencepost::detail::rc11 {

struct waiter {
  int thread;
  const event* at;  // the lock or wait, or the last read of a spin; may be null for a spin
  bool spinning;
  place where;
};

struct finding {
  failure_kind kind = failure_kind::check;
  int thread = 0;
  std::string summary{};  // empty where the events below say it all
  source_place where{};
  const event* access = nullptr;  // of a race or a use after destruction
  const event* other = nullptr;   // what it conflicts with, or null for a free()
  std::vector<waiter> waiters{};
  bool repeatable = true;  // running the execution again would show it again
};

struct execution_view {
  const graph& events;
  std::uint64_t run_start;
  const std::map<const void*, std::string>& labels;
  const std::map<const event*, source_place>& callers;  // better than an event's own place
};

failure describe_failure(const finding& found, const execution_view& execution);

}  // namespace fencepost::detail::rc11
