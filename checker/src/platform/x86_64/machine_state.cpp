#include "platform/machine_state.hpp"

#include <Zydis/Zydis.h>

#include <bit>
#include <cstring>
#include <span>

#include "platform/thread_pointer.hpp"
#include "support/hash.hpp"

extern "C" {
using stop_observer = void(fencepost::detail::platform::machine_state&);
[[gnu::used]] constinit stop_observer* fencepost_stop_observer = nullptr;
[[gnu::used]] constinit thread_local std::uint64_t fencepost_stops_after = 0;
}

// A copy steps over the red zone, pushes its stop_record, and calls one of these two. They change
// no register and no flag. To an unwinder, and to hook_entry.hpp, the original instruction has
// called.
__asm__(R"(
  .pushsection .text
  .globl fencepost_stop_after, fencepost_stop_before
  .hidden fencepost_stop_after, fencepost_stop_before
  .type fencepost_stop_after, @function
fencepost_stop_after:
  .cfi_startproc
  .cfi_undefined %rip
  pushfq
  cmpq $0, %fs:fencepost_stops_after@tpoff
  jne 1f
  jmp 2f
fencepost_stop_before:
  pushfq
1:
  cmpq $0, %fs:fencepost_hooks_on@tpoff
  je 2f
  cmpq $0, %fs:fencepost_second_stack@tpoff
  je 2f
  pushq %rax
  pushq %rbp
  movq %rsp, %rbp
  .cfi_def_cfa %rbp, 168
  .cfi_offset %rbp, -168
  .cfi_offset %rip, -160
  movq %fs:fencepost_second_stack@tpoff, %rsp
  movq $0, %fs:fencepost_second_stack@tpoff
  .irp name, rbx, r12, r13, r14, r15, rbp
  pushq %\name
  .endr
  pushq %fs:fencepost_stops_after@tpoff
  movq $0, %fs:fencepost_stops_after@tpoff
  .irp name, rax, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rax, rax, rbx, rdx, rcx, rax
  pushq %\name
  .endr
  leaq 168(%rbp), %rax
  movq %rax, 32(%rsp)
  movq (%rbp), %rax
  movq %rax, 40(%rsp)
  movq 32(%rbp), %rax
  movq (%rax), %rax
  movq %rax, 8(%rbp)
  movq %rsp, %rdi
  subq $2816, %rsp
  andq $-64, %rsp
  movq %rdi, 2752(%rsp)
  movq %rsp, 128(%rdi)
  .irp offset, 512, 520, 528, 536, 544, 552, 560, 568
  movq $0, \offset(%rsp)
  .endr
  movl $0xe7, %eax
  xorl %edx, %edx
  xsave (%rsp)
  emms
  cld
  call *fencepost_stop_observer(%rip)
  movl $0xe7, %eax
  xorl %edx, %edx
  xrstor (%rsp)
  movq 2752(%rsp), %rsp
  leaq 192(%rsp), %rax
  movq %rax, %fs:fencepost_second_stack@tpoff
  .irp name, rax, rcx, rdx, rbx, rsi, rsi, rsi, rdi, r8, r9, r10, r11
  popq %\name
  .endr
  leave
  .cfi_undefined %rip
  leaq 8(%rsp), %rsp
2:
  popfq
  ret $136
  .cfi_endproc
  .size fencepost_stop_after, . - fencepost_stop_after
  .popsection
)");

namespace fencepost::detail::platform {
namespace {

enum general_register { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi };
constexpr std::uint64_t carry_flag = 1;
constexpr std::uint64_t direction_flag = 0x400;

bool tests_a_bit(int mnemonic) {
  return mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTS ||
         mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTC;
}

std::int64_t sign_extended(std::uint64_t value, std::size_t size) {
  const auto unused = static_cast<int>(64 - 8 * size);
  return static_cast<std::int64_t>(value << unused) >> unused;
}

}  // namespace

void observe_stops(void (*observer)(machine_state&)) { fencepost_stop_observer = observer; }

void machine_state::stop_after_instruction() { fencepost_stops_after = 1; }

std::uint64_t machine_state::source_of(const instruction& next) const {
  const instruction_detail& detail = next.detail;
  if (detail.source == no_register) return detail.immediate;
  return registers_[detail.source] >> (detail.source_is_high_byte ? 8 : 0);
}

// A string instruction that only reads is a comparison, which may end early.
std::uint64_t machine_state::repetitions_of(const instruction& next, std::ptrdiff_t step) const {
  const std::vector<memory_operand>& operands = next.operands;
  if (operands.front().writes || operands.back().writes) return registers_[rcx];
  const auto element = [&](int pointer, std::uint64_t number) {
    return reinterpret_cast<const void*>(registers_[pointer] + number * step);
  };
  for (std::uint64_t done = 0; done < registers_[rcx]; ++done) {
    const void* const other = operands.size() == 2 ? element(rsi, done) : &registers_[rax];
    const bool equal = std::memcmp(element(rdi, done), other, operands[0].size) == 0;
    if (equal == next.detail.repeats_while_unequal) return done + 1;
  }
  return registers_[rcx];
}

address_range machine_state::range_of(const instruction& next,
                                      const memory_operand& operand) const {
  std::uintptr_t start = operand.displacement;
  if (operand.is_thread_local) start += get_thread_pointer();
  if (operand.base != no_register) start += registers_[operand.base];
  if (operand.index != no_register) start += registers_[operand.index] * operand.scale;
  const auto size = static_cast<std::ptrdiff_t>(operand.size);
  // The number of a bit, if it is in a register, may lead far from the operand.
  if (tests_a_bit(next.detail.mnemonic) && next.detail.source != no_register) {
    start += (sign_extended(source_of(next), size) >> std::countr_zero(8 * operand.size)) * size;
  }
  if (!next.detail.repeats) return {start, operand.size};
  const bool descends = (caller_->flags & direction_flag) != 0;
  const std::size_t whole = repetitions_of(next, descends ? -size : size) * size;
  return {descends ? start + size - whole : start, whole};
}

locked_update machine_state::update_by(const instruction& next) const {
  const std::uint64_t source = source_of(next);
  const std::uint64_t bit = std::uint64_t{1} << source % (8 * std::min(next.operands[0].size, 8UL));
  const auto pair = [&](int high, int low, int bits) {
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - bits);
    return static_cast<unsigned __int128>(registers_[high] & mask) << bits |
           (registers_[low] & mask);
  };
  switch (next.detail.mnemonic) {
    case ZYDIS_MNEMONIC_XCHG:
      return {atomic_kind::exchange, source};
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_XADD:
      return {atomic_kind::add, source};
    case ZYDIS_MNEMONIC_ADC:
      return {atomic_kind::add, source + (caller_->flags & carry_flag)};
    case ZYDIS_MNEMONIC_INC:
      return {atomic_kind::add, 1};
    case ZYDIS_MNEMONIC_SUB:
      return {atomic_kind::subtract, source};
    case ZYDIS_MNEMONIC_SBB:
      return {atomic_kind::subtract, source + (caller_->flags & carry_flag)};
    case ZYDIS_MNEMONIC_DEC:
      return {atomic_kind::subtract, 1};
    case ZYDIS_MNEMONIC_AND:
      return {atomic_kind::bit_and, source};
    case ZYDIS_MNEMONIC_BTR:
      return {atomic_kind::bit_and, ~bit};
    case ZYDIS_MNEMONIC_OR:
      return {atomic_kind::bit_or, source};
    case ZYDIS_MNEMONIC_BTS:
      return {atomic_kind::bit_or, bit};
    case ZYDIS_MNEMONIC_XOR:
      return {atomic_kind::bit_xor, source};
    case ZYDIS_MNEMONIC_BTC:
      return {atomic_kind::bit_xor, bit};
    case ZYDIS_MNEMONIC_NOT:
      return {atomic_kind::bit_xor, ~std::uint64_t{0}};
    case ZYDIS_MNEMONIC_CMPXCHG:
      return {atomic_kind::strong_cas, source, registers_[rax]};
    case ZYDIS_MNEMONIC_CMPXCHG8B:
      return {atomic_kind::strong_cas, pair(rcx, rbx, 32), pair(rdx, rax, 32)};
    case ZYDIS_MNEMONIC_CMPXCHG16B:
      return {atomic_kind::strong_cas, pair(rcx, rbx, 64), pair(rdx, rax, 64)};
    default:
      return {};  // neg is the only other instruction that can be locked
  }
}

std::uint64_t machine_state::fingerprint() const {
  // Where xsave puts the x87 registers and xmm0 to xmm15, in words.
  const std::span floating(saved_vectors_ + 4, 48);
  std::uint64_t hash = 0;
  for (const std::uint64_t word : registers_) hash = scrambled(hash + word + 1);
  for (const std::uint64_t word : floating) hash = scrambled(hash + word + 1);
  return hash;
}

void machine_state::answer_clock(const instruction& next, std::uint64_t ticks) {
  registers_[rax] = ticks & 0xffff'ffff;
  registers_[rdx] = ticks >> 32;
  if (next.detail.mnemonic == ZYDIS_MNEMONIC_RDTSCP) registers_[rcx] = 0;
  resume_at(next.address + next.length);
}

}  // namespace fencepost::detail::platform
