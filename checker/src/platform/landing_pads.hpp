// Where a function goes on when one of its calls throws.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "platform/address_range.hpp"

namespace fencepost::detail::platform {

struct landing_pad {
  address_range calls;
  std::uintptr_t entry;
};

// Nothing if its tables have a form that neither g++ nor clang writes.
std::optional<std::vector<landing_pad>> landing_pads_of(std::uintptr_t function);

}  // namespace fencepost::detail::platform
