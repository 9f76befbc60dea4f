// Finds the user's instructions whose memory accesses no hook announces: assembly, code built
// without the flags, and what the compiler leaves out. It finds their fences, system calls and
// readings of the clock too.
#pragma once

#include <cstdint>
#include <vector>

#include "platform/breakpoints.hpp"
#include "platform/code_map.hpp"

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

class scanned_program final : public platform::code_map {
 public:
  // No breakpoint may be set. Throws std::runtime_error if the program's functions cannot be found.
  scanned_program();

  // In the order of their addresses.
  const std::vector<unseen_instruction>& unseen() const { return unseen_; }
  const unseen_instruction* unseen_at(std::uintptr_t address) const;

  std::optional<platform::address_range> hooked_function_at(std::uintptr_t address) const override;
  std::uint8_t first_byte_at(std::uintptr_t address) const override;

 private:
  std::vector<unseen_instruction> unseen_;
  std::vector<platform::address_range> hooked_functions_;
};

}  // namespace fencepost::detail::instrumented
