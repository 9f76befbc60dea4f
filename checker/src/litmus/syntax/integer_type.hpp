// C's integer types, with the sizes that they have on x86-64 Linux.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace fencepost::litmus {

struct integer_type {
  int bits = 32;  // 1 for bool
  bool is_signed = true;

  // The number as C converts it to this type. An unsigned one of 64 bits may look negative.
  constexpr std::int64_t wrap(std::int64_t number) const {
    if (bits == 1) return number != 0 ? 1 : 0;
    const int spare = 64 - bits;
    const std::uint64_t high = static_cast<std::uint64_t>(number) << spare;
    return is_signed ? static_cast<std::int64_t>(high) >> spare
                     : static_cast<std::int64_t>(high >> spare);
  }

  constexpr integer_type promoted() const { return bits < 32 ? integer_type{} : *this; }
};

// The usual arithmetic conversions.
constexpr integer_type common_type(integer_type left, integer_type right) {
  left = left.promoted();
  right = right.promoted();
  if (left.bits != right.bits) return left.bits > right.bits ? left : right;
  return {left.bits, left.is_signed && right.is_signed};
}

// For one word, such as short, uint8_t or atomic_ulong.
std::optional<integer_type> integer_type_named(std::string_view name);

}  // namespace fencepost::litmus
