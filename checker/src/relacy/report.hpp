// Puts a failed execution into words.
#pragma once

#include <span>

#include <fencepost/result.hpp>

#include "relacy/event.hpp"
#include "runtime/model_state.hpp"

namespace fencepost::detail::relacy {

// "a load", "an unlock".
const char* noun_for(step_kind kind);

// Fills in the trace and the message of a failure that has its summary and its place. `places` may
// name the first few events, or all of them; the rest are looked up.
void explain(failure& found, std::span<const event> events, std::span<const step_note> notes,
             step_note of_failure, model_state& state);

}  // namespace fencepost::detail::relacy
