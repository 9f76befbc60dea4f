// Decodes machine code into what the search for accesses without hooks needs to know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "platform/function_bounds.hpp"

namespace fencepost::detail::platform {

// trap_context::address_of says which address this is when the instruction runs.
struct memory_operand {
  static constexpr int no_register = -1;

  int base = no_register;
  int index = no_register;
  int scale = 0;
  std::uintptr_t displacement = 0;
  bool is_global = false;       // the displacement is the whole address
  bool is_given_local = false;  // of its own frame, and the last call was given its address
  std::size_t size = 0;
  bool writes = false;

  bool operator==(const memory_operand&) const = default;
};

enum class instruction_kind {
  call,
  sets_second_argument,  // to a constant
  ordinary,
  atomic,
  system_call,
};

struct instruction {
  std::uintptr_t address = 0;
  instruction_kind kind = instruction_kind::ordinary;
  bool is_fence = false;
  bool is_wide_cas = false;        // a compare-and-swap of two words
  std::uintptr_t call_target = 0;  // zero if it is known only when the call runs
  std::uint64_t second_argument = 0;
  // Leaves out thread-local storage, and ordinary accesses to the function's own frame, but for
  // one that `is_given_local`.
  std::vector<memory_operand> operands;
};

// Visits the instructions in the order of their addresses, up to any that is not valid.
// Those that do none of the above are left out.
void decode_function(code_stretch code, const std::function<void(const instruction&)>& visit);

}  // namespace fencepost::detail::platform
