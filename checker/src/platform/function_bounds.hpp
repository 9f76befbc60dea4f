// Divides the code of a loaded object into functions, as far as its file tells of them.
#pragma once

#include <vector>

#include "platform/address_range.hpp"
#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

struct code_stretch {
  address_range range;
  bool is_one_function;  // otherwise it is padding, or code that no table describes
};

// Covers every executable section, even of an object that is stripped or has no unwind table. The
// checker's own section is not divided. Throws std::runtime_error if its file cannot be read.
std::vector<code_stretch> function_bounds(const loaded_object& object);

}  // namespace fencepost::detail::platform
