// The running thread's frames, with the registers through which their variables are found.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace fencepost::detail::platform {

struct stack_frame {
  // By DWARF's number. A call preserves only some registers.
  std::optional<std::uintptr_t> value_in(unsigned number) const {
    return number < registers.size() ? registers[number] : std::nullopt;
  }

  std::uintptr_t return_address = 0;  // one past an instruction that was interrupted
  std::uintptr_t canonical_address = 0;
  std::array<std::optional<std::uintptr_t>, 32> registers{};
};

// Innermost first.
std::vector<stack_frame> unwind_frames(std::size_t most);

}  // namespace fencepost::detail::platform
