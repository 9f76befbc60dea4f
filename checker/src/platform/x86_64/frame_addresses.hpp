// Follows the addresses of a function's locals through its registers and spill slots, to tell which
// local a call was given. It ignores branches, so its answer is a good guess and no more.
#pragma once

#include <Zydis/Zydis.h>

#include <cstdint>
#include <map>
#include <optional>

namespace fencepost::detail::platform {

class frame_addresses {
 public:
  // For each instruction but a call, in a function that keeps a frame pointer.
  void follow(ZydisMnemonic mnemonic, const ZydisDecodedOperand& to,
              const ZydisDecodedOperand& from) {
    if (mnemonic == ZYDIS_MNEMONIC_MOV) {
      set(to, held_in(from));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
      const offset base = is_slot(from) ? origin_of(from) : find(registers_, from.mem.base);
      set(to, base ? offset(*base + from.mem.disp.value) : base);
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD && from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      if (const offset base = held_in(to)) set(to, *base + from.imm.value.s);
    }
  }

  void note_call() {
    given_ = find(registers_, ZYDIS_REGISTER_RDI);
    std::erase_if(registers_, [](const auto& each) {
      return each.first != ZYDIS_REGISTER_RBX &&
             (each.first < ZYDIS_REGISTER_R12 || each.first > ZYDIS_REGISTER_R15);
    });
  }

  // Whether this is the first access to the local that was the last call's first argument.
  bool is_given_local(const ZydisDecodedOperand& operand) {
    if (!is_slot(operand) || given_ != offset_of(operand)) return false;
    given_.reset();
    return true;
  }

 private:
  using offset = std::optional<std::int64_t>;  // from the frame pointer
  using table = std::map<std::int64_t, std::int64_t>;

  // A frame with an over-aligned local is reached from the stack pointer, at no fixed distance.
  static constexpr std::int64_t stack_origin = std::int64_t{1} << 40;

  static bool is_slot(const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY &&
           (operand.mem.base == ZYDIS_REGISTER_RBP || operand.mem.base == ZYDIS_REGISTER_RSP);
  }

  static std::int64_t origin_of(const ZydisDecodedOperand& slot) {
    return slot.mem.base == ZYDIS_REGISTER_RBP ? 0 : stack_origin;
  }
  static std::int64_t offset_of(const ZydisDecodedOperand& slot) {
    return origin_of(slot) + slot.mem.disp.value;
  }

  static offset find(const table& known, std::int64_t key) {
    const auto found = known.find(key);
    return found != known.end() ? offset(found->second) : std::nullopt;
  }

  offset held_in(const ZydisDecodedOperand& operand) const {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const ZydisRegister held = operand.reg.value;
      return held == ZYDIS_REGISTER_RSP ? stack_origin : find(registers_, held);
    }
    return is_slot(operand) ? find(slots_, offset_of(operand)) : std::nullopt;
  }

  void set(const ZydisDecodedOperand& operand, offset value) {
    const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (!is_register && !is_slot(operand)) return;
    table& known = is_register ? registers_ : slots_;
    const std::int64_t key = is_register ? std::int64_t{operand.reg.value} : offset_of(operand);
    if (value) {
      known[key] = *value;
    } else {
      known.erase(key);
    }
  }

  table registers_;
  table slots_;
  offset given_;
};

}  // namespace fencepost::detail::platform
