// Finds the user's instructions whose memory accesses no hook announces: assembly, code built
// without the flags, and what the compiler leaves out. It finds their fences, system calls and
// readings of the clock too.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/breakpoints.hpp"

namespace fencepost::detail::instrumented {

// Which instructions a search stops at. Each of these includes those before it.
enum class watching : std::uint8_t {
  nothing,
  clocks,
  shared_memory,
  own_storage,  // a direct use of a thread_local, or of a frame whose address has been taken
};

struct unseen_instruction {
  std::uintptr_t address;
  platform::breakpoint breakpoint;
  watching needs;
  std::uint8_t operands;  // a bit for each of instruction::operands that is unseen
  bool among_hooks;       // an ordinary instruction of an instrumented function
};

// In the order of their addresses. No breakpoint may be set. Throws std::runtime_error if the
// program's functions cannot be found.
std::vector<unseen_instruction> scan_loaded_code();

}  // namespace fencepost::detail::instrumented
