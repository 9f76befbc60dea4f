#include "platform/import_stubs.hpp"

#include <system_error>

namespace fencepost::detail::platform {
namespace {

// The assembly below repeats these numbers.
constexpr std::size_t stub_count = 4096;
constexpr std::size_t stub_size = 16;

struct stub_record {
  std::uintptr_t function;
  call_observer observer;
  const void* context;
};

static_assert(sizeof(stub_record) == 24);
static_assert(sizeof(call_arguments) == 192 + 48);

}  // namespace

extern "C" {
[[gnu::used]] constinit std::array<stub_record, stub_count> fencepost_stub_records{};
extern const char fencepost_import_stubs[];
}

void call_arguments::start_list(std::va_list list, std::size_t named) const {
  // The fields of a va_list, as the System V ABI gives them.
  struct list_fields {
    std::uint32_t next_integer;
    std::uint32_t next_float;
    const void* on_stack;
    const void* registers;
  } const fields{static_cast<std::uint32_t>(named * sizeof integers_[0]), sizeof integers_,
                 entry_.frame + 2, this};
  __builtin_memcpy(list, &fields, sizeof fields);
}

void call_arguments::return_null_instead() const {
  static constinit std::uintptr_t substitute = 0;
  substitute = reinterpret_cast<std::uintptr_t>(+[]() -> void* { return nullptr; });
  function_ = &substitute;
}

std::uintptr_t make_import_stub(std::uintptr_t function, call_observer observer,
                                const void* context) {
  static constinit std::size_t used = 0;
  if (used == stub_count) {
    throw std::system_error(std::make_error_code(std::errc::value_too_large),
                            "the program imports too many functions to watch");
  }
  fencepost_stub_records[used] = {function, observer, context};
  return reinterpret_cast<std::uintptr_t>(fencepost_import_stubs) + stub_size * used++;
}

}  // namespace fencepost::detail::platform

// Each stub puts its record in r11, which no call uses for an argument.
//
// The checker shares the program's slots, so its own calls are known by their return address. A
// function of the user's that the checker called, and that ends in a jump, has such an address too.
// But the checker calls that through a register, and a library with `call rel32` (e8) or
// `call *slot(%rip)` (ff 15).
__asm__(R"(
  .pushsection .text
  .balign 16
  .globl fencepost_import_stubs
  .hidden fencepost_import_stubs
  .type fencepost_import_stubs, @function
fencepost_import_stubs:
  .cfi_startproc
  .set .Lstub_record, 0
  .rept 4096
  leaq fencepost_stub_records + .Lstub_record(%rip), %r11
  jmp .Lenter_import
  .balign 16
  .set .Lstub_record, .Lstub_record + 24
  .endr
.Lenter_import:
  cmpq $0, %fs:fencepost_hooks_on@tpoff
  je 2f
  cmpq $0, %fs:fencepost_second_stack@tpoff
  je 2f
  leaq __start_fencepost_text(%rip), %r10
  cmpq %r10, (%rsp)
  jb 1f
  leaq __stop_fencepost_text(%rip), %r10
  cmpq %r10, (%rsp)
  jae 1f
  movq (%rsp), %r10
  cmpb $0xe8, -5(%r10)
  je 2f
  cmpw $0x15ff, -6(%r10)
  je 2f
1:
  .cfi_remember_state
  pushq %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  movq %rsp, %rbp
  .cfi_def_cfa_register %rbp
  movq %fs:fencepost_second_stack@tpoff, %rsp
  movq $0, %fs:fencepost_second_stack@tpoff
  .irp saved, rbx, r12, r13, r14, r15, rbp, r11, rax
  pushq %\saved
  .endr
  subq $128, %rsp
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\number, 16 * \number(%rsp)
  .endr
  .irp saved, r9, r8, rcx, rdx, rsi, rdi
  pushq %\saved
  .endr
  movq %rsp, %rdi
  movq 16(%r11), %rsi
  call *8(%r11)
  .irp saved, rdi, rsi, rdx, rcx, r8, r9
  popq %\saved
  .endr
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups 16 * \number(%rsp), %xmm\number
  .endr
  movq 128(%rsp), %rax
  movq 136(%rsp), %r11
  leaq 192(%rsp), %r10
  movq %r10, %fs:fencepost_second_stack@tpoff
  leave
  .cfi_restore_state
2:
  jmp *(%r11)
  .cfi_endproc
  .size fencepost_import_stubs, . - fencepost_import_stubs
  .popsection
)");
