#include "graph/event.hpp"

#include <algorithm>
#include <bit>

namespace fencepost::detail::exact {

std::uint8_t access_payload::variants(std::uint64_t value) const {
  if (rule.updates == update_rule::if_equal_weakly) return value == expected ? 2 : 1;
  if (rule.updates != update_rule::clear_any_bit) return 1;
  return static_cast<std::uint8_t>(std::max(1, std::popcount(value)));
}

bool access_payload::writes_after(std::uint64_t value, std::uint8_t variant) const {
  switch (rule.updates) {
    case update_rule::never:
      return false;
    case update_rule::if_equal:
    case update_rule::if_equal_weakly:
      return value == expected && variant == 0;
    case update_rule::if_nonzero:
    case update_rule::clear_any_bit:
      return value != 0;
    case update_rule::by_transition:
      return by->apply(*this, value).writes;
    case update_rule::always:
      break;
  }
  return true;
}

std::uint64_t access_payload::written_after(std::uint64_t value, std::uint8_t variant) const {
  if (rule.updates == update_rule::by_transition) return by->apply(*this, value).value;
  if (rule.updates != update_rule::clear_any_bit)
    return modified(rule.function, type, value, operand);
  std::uint64_t rest = value;
  for (int skipped = 0; skipped < variant; ++skipped) rest &= rest - 1;
  return value & ~(rest & -rest);
}

}  // namespace fencepost::detail::exact
