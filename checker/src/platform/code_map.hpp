// What an analysis of the user's machine code needs to know about it.
#pragma once

#include <cstdint>
#include <optional>

#include "platform/address_range.hpp"

namespace fencepost::detail::platform {

class code_map {
 public:
  // The function that holds the address, if it was compiled with the hooks.
  virtual std::optional<address_range> hooked_function_at(std::uintptr_t address) const = 0;
  // The first byte of an instruction, which a breakpoint may be covering.
  virtual std::uint8_t first_byte_at(std::uintptr_t address) const = 0;

 protected:
  ~code_map() = default;
};

}  // namespace fencepost::detail::platform
