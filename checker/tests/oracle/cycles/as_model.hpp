// Runs a listing as a model, on the seam's types.
#pragma once

#include <fencepost/options.hpp>

#include "listing.hpp"

namespace fencepost::oracle::cycles {

// An outcome is each thread's log, marked 's' for a twin and otherwise 't', and then the final
// numbers.
result explore_listing(const listing& subject, const search_options& search = {});

}  // namespace fencepost::oracle::cycles
