#include "platform/hook_entry.hpp"

#include <cstring>

#include "platform/runtime_libraries.hpp"

constinit thread_local void* fencepost_second_stack = nullptr;

constinit bool fencepost_hooks_clear_registers = false;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*): the compilers chose these names.
extern "C" void __tsan_func_entry(void* caller);
extern "C" void __tsan_func_exit();
// NOLINTEND(bugprone-reserved-identifier,readability-*)

namespace fencepost::detail::platform {

// Every hook but those two begins by taking the address of its record.
const hook_shape* hook_at(std::uintptr_t address) {
  static constexpr hook_shape idle{hook_role::idle};
  constexpr std::string_view address_to_r10 = "\x4c\x8d\x15";
  if (!checker_code().holds(address)) return nullptr;
  if (address == reinterpret_cast<std::uintptr_t>(&__tsan_func_entry) ||
      address == reinterpret_cast<std::uintptr_t>(&__tsan_func_exit)) {
    return &idle;
  }
  const auto* const code = reinterpret_cast<const char*>(address);
  if (std::string_view(code, address_to_r10.size()) != address_to_r10) return nullptr;
  std::int32_t distance = 0;
  std::memcpy(&distance, code + 3, sizeof distance);
  return &reinterpret_cast<const hook_record<void(), void()>*>(code + 7 + distance)->shape;
}

}  // namespace fencepost::detail::platform

// Takes the hook_record in r10.
__asm__(R"(
  .pushsection .text
  .globl fencepost_enter
  .hidden fencepost_enter
  .type fencepost_enter, @function
fencepost_enter:
  .cfi_startproc
  cmpq $0, %fs:fencepost_hooks_on@tpoff
  je 1f
  movq %fs:fencepost_second_stack@tpoff, %rax
  testq %rax, %rax
  jz 1f
  .cfi_remember_state
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  movq %rax, %rsp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  pushq %rbp
  movq $0, %fs:fencepost_second_stack@tpoff
  pushq %r10
  pushq %r10
  call *(%r10)
  leaq 64(%rsp), %r10
  movq %r10, %fs:fencepost_second_stack@tpoff
  cmpb $0, fencepost_hooks_clear_registers(%rip)
  jne 3f
2:
  .cfi_remember_state
  leave
  .cfi_def_cfa %rsp, 8
  ret
3:
  .cfi_restore_state
  movq (%rsp), %r10
  andq 16(%r10), %rax
  andq 24(%r10), %rdx
  movq 24(%rsp), %r15
  movq 32(%rsp), %r14
  movq 40(%rsp), %r13
  movq 48(%rsp), %r12
  movq 56(%rsp), %rbx
  .irp name, ecx, esi, edi, r8d, r9d, r10d, r11d
  xorl %\name, %\name
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
  xorps %xmm\number, %xmm\number
  .endr
  jmp 2b
1:
  .cfi_restore_state
  jmp *8(%r10)
  .cfi_endproc
  .size fencepost_enter, . - fencepost_enter
  .popsection
)");
