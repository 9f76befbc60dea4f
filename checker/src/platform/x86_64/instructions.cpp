#include "platform/instructions.hpp"

#include <Zydis/Zydis.h>
#include <ucontext.h>

#include <array>
#include <cstring>
#include <span>

#include "platform/x86_64/frame_addresses.hpp"

namespace fencepost::detail::platform {
namespace {

template <class T>
T read_at(std::uintptr_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// Registers go by their index in a signal's context.
int context_index(ZydisRegister name) {
  static constexpr std::array<int, 16> by_number{
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  const bool general = name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15;
  return general ? by_number[name - ZYDIS_REGISTER_RAX] : memory_operand::no_register;
}

class function_decoder {
 public:
  function_decoder() {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  }

  void decode(code_stretch stretch, const std::function<void(const instruction&)>& visit) {
    const address_range code = stretch.range;
    const std::uintptr_t end = code.start + code.size;
    for (std::uintptr_t address = code.start; address < end; address += decoded_.length) {
      if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, &context_,
                                                      reinterpret_cast<const void*>(address),
                                                      end - address, &decoded_))) {
        return;
      }
      if (describe(address)) visit(found_);
      // Another function may follow, in which rbp is an ordinary register.
      if (!stretch.is_one_function && may_end_function()) has_frame_ = false;
    }
  }

 private:
  bool may_end_function() const {
    return decoded_.meta.category == ZYDIS_CATEGORY_RET ||
           decoded_.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
  }

  bool is_system_call() const {
    constexpr std::uint64_t linux_interrupt = 0x80;
    return decoded_.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
           decoded_.mnemonic == ZYDIS_MNEMONIC_SYSENTER ||
           (decoded_.mnemonic == ZYDIS_MNEMONIC_INT &&
            (decoded_.raw.imm[0].value.u & 0xff) == linux_interrupt);
  }

  // Returns false if the instruction is of no interest.
  bool describe(std::uintptr_t address) {
    constexpr std::array<std::uint8_t, 3> rsp_to_rbp{0x48, 0x89, 0xe5};
    constexpr std::uint8_t constant_to_esi = 0xbe;
    found_.address = address;
    found_.is_fence = decoded_.mnemonic == ZYDIS_MNEMONIC_MFENCE;
    found_.is_wide_cas = decoded_.mnemonic == ZYDIS_MNEMONIC_CMPXCHG16B;
    found_.operands.clear();
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_CALL) {
      found_.kind = instruction_kind::call;
      found_.call_target = call_target(address + decoded_.length);
      locals_.note_call();
      return true;
    }
    if (is_system_call()) {
      found_.kind = instruction_kind::system_call;
      return true;
    }
    if (read_at<std::uint8_t>(address) == constant_to_esi) {
      found_.kind = instruction_kind::sets_second_argument;
      found_.second_argument = decoded_.raw.imm[0].value.u;
      return true;
    }
    if (decoded_.length == 3 && read_at<std::array<std::uint8_t, 3>>(address) == rsp_to_rbp) {
      has_frame_ = true;
    } else if (may_access_data()) {
      describe_accesses(address + decoded_.length);
    }
    return found_.is_fence || !found_.operands.empty();
  }

  // Direct, or through the global offset table, which -fno-plt has filled before any call.
  std::uintptr_t call_target(std::uintptr_t next) const {
    if (decoded_.raw.imm[0].is_relative != 0) return next + decoded_.raw.imm[0].value.s;
    const bool through_table = decoded_.raw.modrm.mod == 0 && decoded_.raw.modrm.rm == 5;
    return through_table ? read_at<std::uintptr_t>(next + decoded_.raw.disp.value) : 0;
  }

  bool may_access_data() const {
    const ZydisInstructionCategory category = decoded_.meta.category;
    return category != ZYDIS_CATEGORY_NOP && category != ZYDIS_CATEGORY_WIDENOP &&
           category != ZYDIS_CATEGORY_PREFETCH && category != ZYDIS_CATEGORY_UNCOND_BR &&
           decoded_.mnemonic != ZYDIS_MNEMONIC_LEAVE;
  }

  void describe_accesses(std::uintptr_t next) {
    const bool locked = (decoded_.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
                        decoded_.mnemonic == ZYDIS_MNEMONIC_XCHG;
    found_.kind = locked ? instruction_kind::atomic : instruction_kind::ordinary;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    ZydisDecoderDecodeOperands(&decoder_, &context_, &decoded_, operands.data(), operands.size());
    for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded_.operand_count)) {
      const auto& memory = operand.mem;
      if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || memory.type != ZYDIS_MEMOP_TYPE_MEM)
        continue;
      const bool on_stack =
          memory.base == ZYDIS_REGISTER_RSP || (has_frame_ && memory.base == ZYDIS_REGISTER_RBP);
      // A locked no-op on the top of the stack is how compilers write a full fence.
      if (locked && memory.base == ZYDIS_REGISTER_RSP && decoded_.raw.imm[0].size != 0 &&
          decoded_.raw.imm[0].value.u == 0) {
        found_.is_fence = true;
      }
      const bool is_given_local = on_stack && !locked && locals_.is_given_local(operand);
      if ((on_stack && !locked && !is_given_local) || memory.segment == ZYDIS_REGISTER_FS) continue;
      const bool is_global = memory.base == ZYDIS_REGISTER_RIP;
      found_.operands.push_back(
          {.base = context_index(memory.base),
           .index = context_index(memory.index),
           .scale = memory.scale,
           .displacement = (is_global ? next : 0) + memory.disp.value,
           .is_global = is_global,
           .is_given_local = is_given_local,
           .size = operand.size / 8U,
           .writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0});
    }
    if (has_frame_ && decoded_.operand_count >= 2)
      locals_.follow(decoded_.mnemonic, operands[0], operands[1]);
  }

  instruction found_;
  bool has_frame_ = false;
  frame_addresses locals_;
  ZydisDecoder decoder_{};
  ZydisDecoderContext context_{};
  ZydisDecodedInstruction decoded_{};
};

}  // namespace

void decode_function(code_stretch code, const std::function<void(const instruction&)>& visit) {
  // Linkers fill some gaps with zeros, which would decode as additions to memory.
  if (code.is_one_function || read_at<std::uint8_t>(code.range.start) != 0)
    function_decoder().decode(code, visit);
}

}  // namespace fencepost::detail::platform
