// A stretch of the address space.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fencepost::detail::platform {

struct address_range {
  std::uintptr_t start = 0;
  std::size_t size = 0;

  bool holds(std::uintptr_t address) const { return address - start < size; }
};

}  // namespace fencepost::detail::platform
