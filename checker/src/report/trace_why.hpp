// One sentence on why an execution can fail: which synchronisation is missing, or which read is
// stale, or that the memory orders play no part.
#pragma once

#include <functional>
#include <string>

#include "report/trace_story.hpp"

namespace fencepost::detail {

// It mentions a step by calling number_of() with its index. Empty if there is nothing to say.
std::string explain_failure(const failure& failed, const trace_edges& edges,
                            const trace_story& story, const std::function<int(int)>& number_of);

}  // namespace fencepost::detail
