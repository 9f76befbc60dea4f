// Looks for an order of one execution's calls that explains their results.
#pragma once

#include <any>
#include <cstdint>
#include <vector>

#include "scenario/specification.hpp"

namespace fencepost::detail {

// How many calls may be tried on the reference, for one execution.
inline constexpr int max_reference_calls = 1'000'000;

enum class linearization : std::uint8_t { found, none, too_many_orders };

// An order respects happens-before, gives each call's result on a copy of `initial`, and leaves the
// copy with the results in `final_states`.
linearization linearize(const any_specification& spec, const std::vector<planned_call>& planned,
                        const history& calls, const std::vector<call_result>& final_states,
                        const std::any& initial);

}  // namespace fencepost::detail
