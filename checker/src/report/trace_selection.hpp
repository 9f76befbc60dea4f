// Picks the steps of a story that a reader needs, and folds set-up and repeats into a line each.
#pragma once

#include <string>
#include <vector>

#include "report/trace_story.hpp"

namespace fencepost::detail {

struct selected_step {
  int index;           // in the trace
  std::string folded;  // says what is left out just before it, if that is worth saying
};

struct selection {
  std::vector<selected_step> steps;
  std::string folded_at_end;
};

// `cited` are the steps that the explanation mentions.
selection select_steps(const failure& failed, const trace_edges& edges, const trace_story& story,
                       const std::vector<int>& cited);

}  // namespace fencepost::detail
