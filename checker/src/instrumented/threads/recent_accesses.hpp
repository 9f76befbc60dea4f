// The last few plain accesses that a thread made to memory which others may share.
//
// A read that repeats an earlier one, with no release between them, shows nothing new. It has the
// same value, and whatever races with it races with the earlier one too. So a turn of a loop that
// makes only such reads can be left out without losing a race.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "platform/address_range.hpp"

namespace fencepost::detail::instrumented {

class recent_accesses {
 public:
  struct access {
    platform::address_range bytes;
    std::uint32_t steps_taken;
    bool writes;
  };

  void clear() { count_ = 0; }
  void add(const access& made) { last_[count_++ % kept] = made; }
  std::uint32_t count() const { return count_; }

  // Among the first `before` accesses, after the thread had taken `since` steps.
  bool has_read(platform::address_range bytes, std::uint32_t before, std::uint32_t since) const {
    for (std::uint32_t i = before; i-- > oldest() && at(i).steps_taken >= since;) {
      if (!at(i).writes && at(i).bytes.start == bytes.start && at(i).bytes.size >= bytes.size)
        return true;
    }
    return false;
  }

  // Whether test(access, count) holds of all since that step, where `count` came before the step.
  template <class Test>
  bool holds_of_all_after(std::uint32_t step, Test test) const {
    std::uint32_t before = count_;
    while (before > oldest() && at(before - 1).steps_taken >= step) --before;
    if (before == oldest() && before != 0) return false;
    for (std::uint32_t i = before; i < count_; ++i) {
      if (!test(at(i), before)) return false;
    }
    return true;
  }

 private:
  std::uint32_t oldest() const { return count_ - std::min(count_, kept); }
  const access& at(std::uint32_t number) const { return last_[number % kept]; }

  static constexpr std::uint32_t kept = 32;

  std::array<access, kept> last_{};
  std::uint32_t count_ = 0;
};

}  // namespace fencepost::detail::instrumented
