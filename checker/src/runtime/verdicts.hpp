// Judges what an engine found against what the model says of itself.
#pragma once

#include <fencepost/options.hpp>
#include <fencepost/result.hpp>

namespace fencepost::detail {

// Applies .must_reach and .expect, and sets `ok`.
void judge(result& found, const model_options& options);

}  // namespace fencepost::detail
