// Turns a finding into a failure: its trace, and words for what went wrong.
#pragma once

#include <fencepost/result.hpp>

#include "exact/finding.hpp"
#include "exact/tracing.hpp"

namespace fencepost::detail::exact {

failure describe_failure(const finding& found, const run_view& run);

}  // namespace fencepost::detail::exact
