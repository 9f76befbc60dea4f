// Turns a finding into a failure: its trace, and words for what went wrong.
#pragma once

#include <fencepost/result.hpp>

#include "exact/finding.hpp"
#include "exact/tracing.hpp"

namespace fencepost::detail::exact {

// `is_partial` says that the view has only some of the run's events.
failure describe_failure(const finding& found, const run_view& run, bool is_partial);

}  // namespace fencepost::detail::exact
