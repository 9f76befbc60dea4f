// One instruction with its operands, for the analyses that follow a function's flow.
#pragma once

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

#include "platform/code_map.hpp"

namespace fencepost::detail::platform {

// Registers go by the numbers that instructions have for them.
namespace gpr {
enum name : std::uint8_t {
  rax,
  rcx,
  rdx,
  rbx,
  rsp,
  rbp,
  rsi,
  rdi,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15
};

inline constexpr std::array<int, 6> arguments{rdi, rsi, rdx, rcx, r8, r9};
inline constexpr std::array<int, 5> callee_saved{r15, r14, r13, r12, rbx};  // as in entry_frame

// Negative for any other kind of register.
inline int number_of(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ? whole - ZYDIS_REGISTER_RAX
                                                                    : -1;
}
}  // namespace gpr

struct decoded {
  // Returns false unless a valid instruction lies between the two addresses.
  bool read(const code_map& code, std::uintptr_t start, std::uintptr_t end) {
    std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
    const std::size_t size = std::min(bytes.size(), end - start);
    std::memcpy(bytes.data(), reinterpret_cast<const void*>(start), size);
    bytes[0] = code.first_byte_at(start);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    address = start;
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes.data(), size, &whole, room.data()));
  }

  std::uintptr_t next() const { return address + whole.length; }
  std::span<const ZydisDecodedOperand> operands() const {
    return std::span(room).first(whole.operand_count);
  }

  // Of a call or a jump: direct, or through the global offset table. Zero for any other.
  std::uintptr_t target() const {
    if (whole.raw.imm[0].is_relative != 0) return next() + whole.raw.imm[0].value.s;
    const bool through_table = whole.mnemonic == ZYDIS_MNEMONIC_CALL &&
                               room[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
                               room[0].mem.base == ZYDIS_REGISTER_RIP;
    return through_table ? *reinterpret_cast<const std::uintptr_t*>(next() + room[0].mem.disp.value)
                         : 0;
  }

  std::uintptr_t address = 0;
  ZydisDecodedInstruction whole{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> room{};
};

}  // namespace fencepost::detail::platform
