#include "platform/linkage_stubs.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

namespace fencepost::detail::platform {
namespace {

// Data that was taken for a call may lead anywhere.
template <class T>
std::optional<T> value_within(const std::vector<address_range>& ranges, std::uintptr_t address) {
  const auto has_it = [&](const address_range& each) {
    return each.holds(address) && each.holds(address + sizeof(T) - 1);
  };
  if (std::ranges::none_of(ranges, has_it)) return std::nullopt;
  T value{};
  std::memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
  return value;
}

}  // namespace

std::uintptr_t past_linkage_stub(const loaded_object& object, std::uintptr_t target) {
  constexpr std::uint32_t branch_target_mark = 0xfa1e0ff3;  // endbr64
  constexpr std::uint8_t bounds_prefix = 0xf2;
  constexpr std::uint16_t jump_through_slot = 0x25ff;
  std::uintptr_t at = target;
  if (value_within<std::uint32_t>(object.code, at) == branch_target_mark) at += 4;
  if (value_within<std::uint8_t>(object.code, at) == bounds_prefix) ++at;
  if (value_within<std::uint16_t>(object.code, at) != jump_through_slot) return target;
  const std::uintptr_t slot = at + 6 + value_within<std::int32_t>(object.code, at + 2).value_or(0);
  return value_within<std::uintptr_t>(object.writable, slot)
      .value_or(value_within<std::uintptr_t>(object.constant, slot).value_or(target));
}

}  // namespace fencepost::detail::platform
