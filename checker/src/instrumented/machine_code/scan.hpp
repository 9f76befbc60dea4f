// Finds the user's instructions whose memory accesses no hook announces: assembly, code built
// without the flags, and what the compiler leaves out. It finds their system calls too.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "platform/breakpoints.hpp"
#include "platform/instructions.hpp"

namespace fencepost::detail::instrumented {

struct unseen_instruction {
  platform::breakpoint breakpoint;
  bool is_system_call;
  bool is_fence;
  bool is_wide_cas;
  bool among_hooks;  // an ordinary instruction of an instrumented function
  std::vector<platform::memory_operand> operands;
};

// Does nothing unless libraries have been loaded or unloaded since the last scan. The first is made
// as the program starts, so that no forked search repeats it. Throws std::runtime_error if the
// program's functions cannot be found.
void scan_loaded_code();

// By address, as of the last scan.
const std::map<std::uintptr_t, unseen_instruction>& unseen_instructions();

}  // namespace fencepost::detail::instrumented
