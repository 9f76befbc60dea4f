// What each thread does in a run besides its operations, as hashes: its plain accesses to memory
// that is not its own, with their values, and its other effects. See exact/inferred_symmetry.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "platform/address_range.hpp"
#include "support/thread_set.hpp"

namespace fencepost::detail::instrumented {

class conduct_log {
 public:
  bool is_kept() const { return is_kept_; }
  void keep(bool wanted) { is_kept_ = wanted; }

  void begin_run();
  void add(int thread, std::uint64_t effect);
  // Just before the access.
  void add_access(int thread, platform::address_range bytes, bool writes);
  // A write's value is taken only when it is about to be lost, or is asked for.
  void take_values_in(platform::address_range bytes);
  void take_values() { take_values_in({0, UINTPTR_MAX}); }
  std::span<const std::uint64_t> of(int thread);

 private:
  struct open_write {
    platform::address_range bytes;
    int thread;
    std::size_t entry;
  };

  bool is_kept_ = false;
  std::array<std::vector<std::uint64_t>, thread_numbers> entries_;
  thread_set logged_ = 0;
  std::vector<open_write> open_writes_;
};

}  // namespace fencepost::detail::instrumented
