// Finds the user's instructions whose memory accesses no hook announces: assembly, code built
// without the flags, and what the compiler leaves out.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "platform/breakpoints.hpp"
#include "platform/instructions.hpp"

namespace fencepost::detail::instrumented {

struct unseen_instruction {
  platform::breakpoint breakpoint;
  bool is_fence;
  bool is_wide_cas;
  bool among_hooks;  // an ordinary instruction of an instrumented function
  std::vector<platform::memory_operand> operands;
};

// By address. The program is scanned once, as it starts, so that no forked search repeats that.
// Throws std::runtime_error if its functions cannot be found.
const std::map<std::uintptr_t, unseen_instruction>& unseen_instructions();

}  // namespace fencepost::detail::instrumented
