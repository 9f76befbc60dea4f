#include "platform/hook_entry.hpp"

constinit thread_local void* fencepost_second_stack = nullptr;

constinit bool fencepost_hooks_clear_registers = false;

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
