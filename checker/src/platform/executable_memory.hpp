// The memory of this process that may be run as code.
#pragma once

#include <vector>

#include "platform/address_range.hpp"

namespace fencepost::detail::platform {

struct executable_mapping {
  address_range range;
  bool is_readable;
  bool is_writable;

  bool set_executable(bool executable) const;
};

// In order of address, without the kernel's own page and the process's first stack. It is empty if
// /proc is not mounted.
std::vector<executable_mapping> executable_mappings();

}  // namespace fencepost::detail::platform
