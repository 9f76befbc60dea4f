// Parts of a result's text, which the report of a whole run uses too.
#pragma once

#include <string>

#include <fencepost/result.hpp>

namespace fencepost::detail {

// An indented line for each outcome, with its count.
std::string outcome_lines(const result& found);

std::string describe_race(const load_buffering_race& race);

}  // namespace fencepost::detail
