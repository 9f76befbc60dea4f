// The options that set a model's bounds, for tests that cannot state their own.
#pragma once

#include <vector>

#include <fencepost/options.hpp>

#include "cli/command.hpp"

namespace fencepost::cli {

// --max-steps, --spurious and --stack-size.
std::vector<parameter> bounds_parameters();

// Replaces the bounds that those have been given.
void apply_given_bounds(model_options& options);

}  // namespace fencepost::cli
