// Finds the user's instructions whose memory accesses no hook announces: assembly, code built
// without the flags, and what the compiler leaves out.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

namespace fencepost::detail::instrumented {

struct memory_operand {
  int base = -1;  // an index into a signal context's registers, or -1
  int index = -1;
  int scale = 0;
  std::uintptr_t displacement = 0;
  std::size_t size = 0;
  bool writes = false;

  bool operator==(const memory_operand&) const = default;
};

struct unseen_instruction {
  std::uint8_t first_byte;
  bool is_fence;
  bool is_wide_cas;
  bool among_hooks;  // an ordinary instruction of an instrumented function
  std::vector<memory_operand> operands;
};

// By address. The program is scanned once, as it starts, so that no forked search repeats that.
const std::map<std::uintptr_t, unseen_instruction>& unseen_instructions();

}  // namespace fencepost::detail::instrumented
