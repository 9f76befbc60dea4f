// platform/hook_entry.hpp for x86-64.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fencepost::detail::platform {

struct entry_frame {
  // On the caller's stack: its rbp, the return address, and any further arguments.
  const std::uintptr_t* frame;
  std::array<std::uintptr_t, 5> callee_saved;

  std::uintptr_t return_address() const { return frame[1]; }
  std::uintptr_t stack_argument(std::size_t index) const { return frame[2 + index]; }
};

}  // namespace fencepost::detail::platform

#define FENCEPOST_SWITCHING_SYMBOL(name, inside, outside)                            \
  __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
          ":\n.cfi_startproc\n"                                                      \
          "movq " #inside                                                            \
          "(%rip), %r10\n"                                                           \
          "movq " #outside                                                           \
          "(%rip), %r11\n"                                                           \
          "jmp fencepost_enter\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")
