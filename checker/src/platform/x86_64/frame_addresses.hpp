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
      const offset base = from.mem.base == ZYDIS_REGISTER_RBP ? 0 : find(registers_, from.mem.base);
      set(to, base ? offset(*base + from.mem.disp.value) : base);
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD && from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      if (const offset base = held_in(to)) set(to, *base + from.imm.value.s);
    }
  }

  void note_call() {
    given_ = find(registers_, ZYDIS_REGISTER_RDI);
    registers_.clear();
  }

  // Whether this is the first access to the local that was the last call's first argument.
  bool is_given_local(const ZydisDecodedOperand& operand) {
    if (!is_slot(operand) || given_ != operand.mem.disp.value) return false;
    given_.reset();
    return true;
  }

 private:
  using offset = std::optional<std::int64_t>;  // from the frame pointer
  using table = std::map<std::int64_t, std::int64_t>;

  static bool is_slot(const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RBP;
  }

  static offset find(const table& known, std::int64_t key) {
    const auto found = known.find(key);
    return found != known.end() ? offset(found->second) : std::nullopt;
  }

  offset held_in(const ZydisDecodedOperand& operand) const {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return find(registers_, operand.reg.value);
    return is_slot(operand) ? find(slots_, operand.mem.disp.value) : std::nullopt;
  }

  void set(const ZydisDecodedOperand& operand, offset value) {
    const bool is_register = operand.type == ZYDIS_OPERAND_TYPE_REGISTER;
    if (!is_register && !is_slot(operand)) return;
    table& known = is_register ? registers_ : slots_;
    const std::int64_t key = is_register ? std::int64_t{operand.reg.value} : operand.mem.disp.value;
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
