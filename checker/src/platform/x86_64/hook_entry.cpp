#include "platform/hook_entry.hpp"

constinit thread_local void* fencepost_second_stack = nullptr;

// Takes `inside` in r10 and `outside` in r11.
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
  call *%r10
  leaq 48(%rsp), %r10
  movq %r10, %fs:fencepost_second_stack@tpoff
  leave
  .cfi_restore_state
  ret
1:
  jmp *%r11
  .cfi_endproc
  .size fencepost_enter, . - fencepost_enter
  .popsection
)");
