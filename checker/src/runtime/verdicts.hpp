// Judges what an engine found against what the model says of itself.
#pragma once

#include <fencepost/options.hpp>
#include <fencepost/result.hpp>

namespace fencepost::detail {

// A search leaves this among its notes, and judge() makes it the reason for a vacuous verdict.
inline constexpr const char* nothing_was_checked =
    "its threads used no fencepost::atomic, cell or mutex, and this build checks nothing else; see "
    "FENCEPOST_CELLS_ONLY in docs/models.md";

// Applies .must_reach and .expect, and sets `ok`.
void judge(result& found, const model_options& options);

}  // namespace fencepost::detail
