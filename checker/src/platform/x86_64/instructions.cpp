#include "platform/instructions.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "platform/x86_64/frame_addresses.hpp"

namespace fencepost::detail::platform {
namespace {

template <class T>
T read_at(std::uintptr_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

// Registers go by the numbers that instructions have for them.
int number_of_register(ZydisRegister name) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
  const bool general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
  return general ? whole - ZYDIS_REGISTER_RAX : no_register;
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
      if (!read({reinterpret_cast<const std::uint8_t*>(address), end - address})) return;
      if (describe(address)) visit(found_);
      // Another function may follow, in which rbp is an ordinary register.
      if (!stretch.is_one_function && may_end_function()) has_frame_ = false;
    }
  }

  std::optional<instruction> decode(std::uintptr_t address, std::span<const std::uint8_t> bytes) {
    return read(bytes) && describe(address) ? std::optional(found_) : std::nullopt;
  }

 private:
  bool read(std::span<const std::uint8_t> bytes) {
    bytes_ = bytes;
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeInstruction(&decoder_, &context_, bytes.data(), bytes.size(), &decoded_));
  }

  bool may_end_function() const {
    return decoded_.meta.category == ZYDIS_CATEGORY_RET ||
           decoded_.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
  }

  instruction_kind kind_by_mnemonic() const {
    constexpr std::uint64_t linux_interrupt = 0x80;
    constexpr std::uint8_t constant_to_esi = 0xbe;
    switch (decoded_.mnemonic) {
      case ZYDIS_MNEMONIC_CALL:
        return instruction_kind::call;
      case ZYDIS_MNEMONIC_MFENCE:
        return instruction_kind::fence;
      case ZYDIS_MNEMONIC_RDTSC:
      case ZYDIS_MNEMONIC_RDTSCP:
        return instruction_kind::reads_clock;
      case ZYDIS_MNEMONIC_RDRAND:
      case ZYDIS_MNEMONIC_RDSEED:
        return instruction_kind::reads_random_number;
      case ZYDIS_MNEMONIC_SYSCALL:
      case ZYDIS_MNEMONIC_SYSENTER:
        return instruction_kind::system_call;
      case ZYDIS_MNEMONIC_INT:
        return (decoded_.raw.imm[0].value.u & 0xff) == linux_interrupt
                   ? instruction_kind::system_call
                   : instruction_kind::ordinary;
      default:
        return bytes_[0] == constant_to_esi ? instruction_kind::sets_second_argument
                                            : instruction_kind::ordinary;
    }
  }

  // Returns false if the instruction is of no interest.
  bool describe(std::uintptr_t address) {
    constexpr std::array<std::uint8_t, 3> rsp_to_rbp{0x48, 0x89, 0xe5};
    found_.address = address;
    found_.length = decoded_.length;
    found_.kind = kind_by_mnemonic();
    found_.operands.clear();
    found_.detail = {.mnemonic = decoded_.mnemonic};
    if (found_.kind == instruction_kind::call) {
      found_.call_target = call_target(address + decoded_.length);
      locals_.note_call();
    } else if (found_.kind == instruction_kind::sets_second_argument) {
      found_.second_argument = decoded_.raw.imm[0].value.u;
    } else if (std::ranges::equal(bytes_.first(decoded_.length), rsp_to_rbp)) {
      has_frame_ = true;
    } else if (found_.kind == instruction_kind::ordinary && may_access_data()) {
      describe_operands(address + decoded_.length);
    }
    return found_.kind != instruction_kind::ordinary || !found_.operands.empty();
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
           category != ZYDIS_CATEGORY_PREFETCH && category != ZYDIS_CATEGORY_PREFETCHWT1 &&
           category != ZYDIS_CATEGORY_UNCOND_BR && category != ZYDIS_CATEGORY_RET &&
           decoded_.mnemonic != ZYDIS_MNEMONIC_LEAVE;
  }

  bool is_frame_register(ZydisRegister name) const {
    return name == ZYDIS_REGISTER_RSP || (has_frame_ && name == ZYDIS_REGISTER_RBP);
  }

  void describe_operands(std::uintptr_t next) {
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> room;
    ZydisDecoderDecodeOperands(&decoder_, &context_, &decoded_, room.data(), room.size());
    const auto operands = std::span(room).first(decoded_.operand_count);
    for (const ZydisDecodedOperand& operand : operands) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) describe_memory(operand, next);
    }
    if (!found_.operands.empty()) {
      describe_effect(operands.first(decoded_.operand_count_visible));
    } else if (decoded_.operand_count_visible == 2) {
      note_frame_address(operands[0], operands[1]);
    }
    if (has_frame_ && operands.size() >= 2) locals_.follow(decoded_.mnemonic, room[0], room[1]);
  }

  void describe_memory(const ZydisDecodedOperand& operand, std::uintptr_t next) {
    // The thread's own address and its stack canary.
    constexpr std::array<std::int64_t, 3> fixed_words{0, 0x10, 0x28};
    const auto& memory = operand.mem;
    if (memory.type == ZYDIS_MEMOP_TYPE_VSIB) found_.kind = instruction_kind::weakly_ordered;
    const bool is_pushed =
        memory.base == ZYDIS_REGISTER_RSP && operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    const bool is_thread_local = memory.segment == ZYDIS_REGISTER_FS;
    if (memory.type != ZYDIS_MEMOP_TYPE_MEM || is_pushed ||
        (is_thread_local && memory.base == ZYDIS_REGISTER_NONE &&
         std::ranges::count(fixed_words, memory.disp.value) != 0)) {
      return;
    }
    const bool is_global = memory.base == ZYDIS_REGISTER_RIP;
    const bool is_in_frame = is_frame_register(memory.base);
    found_.operands.push_back({.base = number_of_register(memory.base),
                               .index = number_of_register(memory.index),
                               .scale = memory.scale,
                               .displacement = (is_global ? next : 0) + memory.disp.value,
                               .is_global = is_global,
                               .is_thread_local = is_thread_local,
                               .is_in_frame = is_in_frame,
                               .is_given_local = is_in_frame && locals_.is_given_local(operand),
                               .size = operand.size / 8U,
                               .reads = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                               .writes = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0});
  }

  void describe_effect(std::span<const ZydisDecodedOperand> visible) {
    instruction_detail& detail = found_.detail;
    const auto has = [&](std::uint64_t prefixes) { return (decoded_.attributes & prefixes) != 0; };
    detail.repeats = has(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
    detail.repeats_while_unequal = has(ZYDIS_ATTRIB_HAS_REPNE);
    const std::string_view name = ZydisMnemonicGetString(decoded_.mnemonic);
    if (found_.operands[0].writes && (name.starts_with("movnt") || name.starts_with("vmovnt"))) {
      found_.kind = instruction_kind::weakly_ordered;
    }
    for (const ZydisDecodedOperand& operand : visible) {
      if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) detail.immediate = operand.imm.value.u;
      if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) continue;
      detail.source = number_of_register(operand.reg.value);
      detail.source_is_high_byte =
          operand.reg.value >= ZYDIS_REGISTER_AH && operand.reg.value <= ZYDIS_REGISTER_BH;
    }
    if (!has(ZYDIS_ATTRIB_HAS_LOCK) && decoded_.mnemonic != ZYDIS_MNEMONIC_XCHG) return;
    // A locked no-op on the top of the stack is how compilers write a full fence.
    const bool is_fence = found_.operands[0].base == number_of_register(ZYDIS_REGISTER_RSP) &&
                          (name == "add" || name == "or") && detail.source == no_register &&
                          detail.immediate == 0;
    found_.kind = is_fence ? instruction_kind::fence : instruction_kind::locked;
  }

  void note_frame_address(const ZydisDecodedOperand& to, const ZydisDecodedOperand& from) {
    if (to.type != ZYDIS_OPERAND_TYPE_REGISTER || to.reg.value == ZYDIS_REGISTER_RSP) return;
    const bool computes = decoded_.mnemonic == ZYDIS_MNEMONIC_LEA;
    if (!computes && from.type != ZYDIS_OPERAND_TYPE_REGISTER) return;
    const ZydisRegister base = computes ? from.mem.base : from.reg.value;
    if (!is_frame_register(base)) return;
    found_.kind = instruction_kind::takes_frame_address;
    found_.frame_offset.reset();
    if (computes && base == ZYDIS_REGISTER_RBP) found_.frame_offset = from.mem.disp.value;
  }

  instruction found_;
  bool has_frame_ = false;
  frame_addresses locals_;
  std::span<const std::uint8_t> bytes_;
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

std::optional<instruction> decode_instruction(std::uintptr_t address,
                                              std::span<const std::uint8_t> bytes) {
  return function_decoder().decode(address, bytes);
}

}  // namespace fencepost::detail::platform
