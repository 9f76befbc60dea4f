// The promoted accesses that hooks have announced, and that the thread has yet to make.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "instrumented/memory/shadow.hpp"
#include "platform/address_range.hpp"

namespace fencepost::detail::instrumented {

class expected_accesses {
 public:
  // At each hook. Copying a structure takes two in a row, so an access is forgotten at the next but
  // one: it was optimised away, or left to memcpy(). Returns the kind of one that is forgotten.
  std::optional<std::uint8_t> age() {
    const access forgotten = std::exchange(last_two_[0], std::exchange(last_two_[1], {}));
    return forgotten.left != 0 ? std::optional(forgotten.kind) : std::nullopt;
  }

  void add(platform::address_range bytes, std::uint8_t kind) {
    last_two_[1] = {bytes, bytes.size, kind};
  }

  bool is_empty() const { return last_two_[0].left == 0 && last_two_[1].left == 0; }

  // The kind of the access that an instruction's operand is a part of. Writing a bit-field reads
  // its word first, and moves of an odd size overlap.
  std::optional<std::uint8_t> take(platform::address_range bytes, bool writes) {
    std::optional<std::uint8_t> found;
    for (access& each : last_two_) {
      if (each.left == 0 || !(each.bytes.holds(bytes.start) || bytes.holds(each.bytes.start))) {
        continue;
      }
      const bool is_alike = ((each.kind & memory_access::writes) != 0) == writes;
      if (is_alike) each.left -= std::min(each.left, bytes.size);
      if (is_alike || !writes) found = each.kind;
    }
    return found;
  }

 private:
  struct access {
    platform::address_range bytes{};
    std::size_t left = 0;
    std::uint8_t kind = 0;
  };

  std::array<access, 2> last_two_{};
};

}  // namespace fencepost::detail::instrumented
