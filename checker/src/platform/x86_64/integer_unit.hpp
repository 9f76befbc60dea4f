// The arithmetic of x86-64's integer instructions, with the flags that compilers branch on.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <cstdint>
#include <optional>

namespace fencepost::detail::platform {

class integer_unit {
 public:
  static std::uint64_t truncated(std::uint64_t value, int bits) {
    return value & ~std::uint64_t{0} >> (64 - bits);
  }
  static std::int64_t sign_extended(std::uint64_t value, int bits) {
    return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
  }

  // Nothing for an instruction that it does not know. A comparison's result is to be dropped.
  std::optional<std::uint64_t> apply(ZydisMnemonic mnemonic, std::uint64_t left,
                                     std::uint64_t right, int bits) {
    left = truncated(left, bits);
    right = truncated(right, bits);
    switch (mnemonic) {
      case ZYDIS_MNEMONIC_ADD:
        return sum(left, right, false, bits);
      case ZYDIS_MNEMONIC_SUB:
      case ZYDIS_MNEMONIC_CMP:
        return sum(left, right, true, bits);
      case ZYDIS_MNEMONIC_NEG:
        return sum(0, left, true, bits);
      case ZYDIS_MNEMONIC_AND:
      case ZYDIS_MNEMONIC_TEST:
        return logical(left & right, bits);
      case ZYDIS_MNEMONIC_OR:
        return logical(left | right, bits);
      case ZYDIS_MNEMONIC_XOR:
        return logical(left ^ right, bits);
      case ZYDIS_MNEMONIC_NOT:
        return ~left;
      case ZYDIS_MNEMONIC_INC:
        return with_unknown_flags(left + 1);
      case ZYDIS_MNEMONIC_DEC:
        return with_unknown_flags(left - 1);
      case ZYDIS_MNEMONIC_IMUL:
        return with_unknown_flags(left * right);
      case ZYDIS_MNEMONIC_SHL:
        return with_unknown_flags(left << right % (bits == 64 ? 64 : 32));
      case ZYDIS_MNEMONIC_SHR:
        return with_unknown_flags(left >> right % (bits == 64 ? 64 : 32));
      case ZYDIS_MNEMONIC_SAR:
        return with_unknown_flags(sign_extended(left, bits) >> right % (bits == 64 ? 64 : 32));
      default:
        return std::nullopt;
    }
  }

  // By the four bits that end the opcode of a jump, a set or a conditional move.
  std::optional<bool> condition(std::uint8_t opcode) const {
    constexpr int parity = 5;
    const int kind = (opcode & 0xf) >> 1;
    if (!flags_ || kind == parity) return std::nullopt;
    const auto [overflow, carry, zero, sign] = *flags_;
    const bool less = sign != overflow;
    const std::array holds{overflow, carry, zero, carry || zero, sign, false, less, less || zero};
    return holds[kind] != ((opcode & 1) != 0);
  }

  void forget_flags() { flags_.reset(); }

 private:
  struct flags {
    bool overflow, carry, zero, sign;
  };

  std::uint64_t logical(std::uint64_t result, int bits) {
    flags_ = {false, false, result == 0, sign_extended(result, bits) < 0};
    return result;
  }

  std::uint64_t sum(std::uint64_t left, std::uint64_t right, bool subtracts, int bits) {
    const std::uint64_t result = truncated(subtracts ? left - right : left + right, bits);
    const std::uint64_t overflows = (subtracts ? left ^ right : ~(left ^ right)) & (left ^ result);
    flags_ = {sign_extended(overflows, bits) < 0, subtracts ? left < right : result < left,
              result == 0, sign_extended(result, bits) < 0};
    return result;
  }

  std::uint64_t with_unknown_flags(std::uint64_t result) {
    forget_flags();
    return result;
  }

  std::optional<flags> flags_;
};

}  // namespace fencepost::detail::platform
