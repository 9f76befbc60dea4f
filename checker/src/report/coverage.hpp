// What a search that is no proof has covered, in words.
#pragma once

#include <string>

#include <fencepost/result.hpp>

namespace fencepost::detail {

// For one that ran out of time: its counts, and the places that multiplied it most. Whole lines.
std::string coverage_lines(const result& found);

// For one that followed some loops for only some turns. Empty for any other.
std::string bounded_loops_sentence(const result& found);

// Why the search is no proof: that sentence, or its own message.
std::string shortfall_of(const result& found);

}  // namespace fencepost::detail
