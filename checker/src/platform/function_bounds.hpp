// Finds the functions of a loaded object, even if it is stripped, from its unwind table.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

// Every address at which a function begins or ends, in order. Throws std::runtime_error if the
// object has a table that cannot be read.
std::vector<std::uintptr_t> function_bounds(const loaded_object& object);

}  // namespace fencepost::detail::platform
