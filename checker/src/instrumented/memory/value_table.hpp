// The engine's values have 8 bytes. A value of up to that size is its bytes, zero-extended, and a
// wider one is its number in this table. The number is a hash, so that it means the same to another
// process.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_map>

#include "instrumented/memory/copy_small.hpp"
#include "platform/address_range.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {

class value_table {
 public:
  std::uint64_t value_of(const void* bytes, std::size_t size) {
    if (size > 8) return number_of(bytes, size);
    std::uint64_t value = 0;
    copy_small(&value, bytes, size);
    return value;
  }

  void copy_out(std::uint64_t value, void* bytes, std::size_t size) const {
    if (size > 8) return copy_out_wide(value, bytes, size);
    copy_small(bytes, &value, size);
  }

  // Whether the value is an address in the range, or has one for a half. Tags do not matter.
  bool points_into(std::uint64_t value, bool is_wide, platform::address_range range) const {
    constexpr std::uint64_t address_mask = (std::uint64_t{1} << 48) - 1;
    std::array<std::uint64_t, 2> halves{value, 0};
    if (is_wide) copy_out_wide(value, halves.data(), sizeof halves);
    return range.holds(halves[0] & address_mask) || range.holds(halves[1] & address_mask);
  }

 private:
  [[gnu::noinline]] std::uint64_t number_of(const void* bytes, std::size_t size) {
    const ordinary_heap scope;
    const std::string_view wanted(static_cast<const char*>(bytes), size);
    std::uint64_t number = std::hash<std::string_view>{}(wanted);
    while (by_number_.try_emplace(number, wanted).first->second != wanted) ++number;
    return number;
  }

  // A number that was only guessed may stand for nothing. It reads as zeros.
  [[gnu::noinline]] void copy_out_wide(std::uint64_t value, void* bytes, std::size_t size) const {
    const auto found = by_number_.find(value);
    std::memset(bytes, 0, size);
    if (found != by_number_.end()) found->second.copy(static_cast<char*>(bytes), size);
  }

  std::unordered_map<std::uint64_t, std::string> by_number_;
};

}  // namespace fencepost::detail::instrumented
