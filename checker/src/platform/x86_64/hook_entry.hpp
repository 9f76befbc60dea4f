// platform/hook_entry.hpp for x86-64.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "platform/hook_shape.hpp"

namespace fencepost::detail::platform {

struct entry_frame {
  // On the caller's stack: its rbp, the return address, and any further arguments.
  const std::uintptr_t* frame;
  std::array<std::uintptr_t, 5> callee_saved;

  std::uintptr_t return_address() const { return frame[1]; }
  void return_to(std::uintptr_t code) const { const_cast<std::uintptr_t&>(frame[1]) = code; }
  void return_with(const std::array<std::uintptr_t, 5>& registers) const {
    const_cast<entry_frame*>(this)->callee_saved = registers;
  }
  std::uintptr_t stack_argument(std::size_t index) const { return frame[2 + index]; }
};

template <class Inside, class Outside>
struct hook_record {
  Inside* inside;
  Outside* outside;
  std::array<std::uint64_t, 2> result_bits;  // of rax and rdx
  hook_shape shape;
};

template <class Result, class... Parameters, class Outside>
consteval auto make_hook_record(std::string_view name, Result (*inside)(Parameters...),
                                Outside* outside) {
  constexpr std::size_t size = sizeof(std::conditional_t<std::is_void_v<Result>, char, Result>);
  constexpr std::uint64_t all = ~std::uint64_t{0};
  constexpr std::uint64_t low = std::is_void_v<Result> ? 0 : size <= 4 ? all >> 32 : all;
  hook_shape shape = shape_by_name(name);
  // An argument of more than one word takes as many registers.
  std::size_t used = 0;
  for (std::size_t left : {sizeof(Parameters)..., std::size_t{0}}) {
    for (; left != 0 && used < shape.argument_sizes.size(); left -= shape.argument_sizes[used++]) {
      shape.argument_sizes[used] = static_cast<std::uint8_t>(left < 8 ? left : 8);
    }
  }
  return hook_record<Result(Parameters...), Outside>{
      inside, outside, {low, size > 8 ? all : 0}, shape};
}

[[gnu::always_inline]] inline void clear_scratch_registers() {
  __asm__ volatile(".irp name, eax, ecx, edx, esi, edi; xorl %%\\name, %%\\name; .endr"
                   :
                   :
                   : "rax", "rcx", "rdx", "rsi", "rdi", "cc", "memory");
}

}  // namespace fencepost::detail::platform

#define FENCEPOST_SWITCHING_SYMBOL(name, record)                                     \
  __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name \
          ":\n.cfi_startproc\nleaq " #record                                         \
          "(%rip), %r10\n"                                                           \
          "jmp fencepost_enter\n.cfi_endproc\n.size " #name ", . - " #name "\n.popsection")
