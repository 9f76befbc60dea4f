// Scenarios as text: for a reader, and for a compiler.
#pragma once

#include <string>
#include <vector>

#include <fencepost/scenario/specification.hpp>

namespace fencepost::detail {

// A line for each call, each beginning with a line break.
std::string describe_history(const any_specification& spec, const history& calls,
                             const std::vector<call_result>& final_states);

// A FENCEPOST_MODEL that runs the scenario with these options.
std::string model_source(const any_specification& spec, const scenario& calls,
                         const model_options& options);

}  // namespace fencepost::detail
