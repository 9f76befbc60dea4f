// Finds a thread's spin loops without being told of them.
//
// At each read it takes a fingerprint of the thread: the call's arguments, the callee-saved
// registers and the stack. If one recurs and the thread has changed no memory since, the steps
// between did nothing, and the thread can wait as spin_until makes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "instrumented/hooks/entry.hpp"

namespace fencepost::detail::instrumented {

class loop_watch {
 public:
  struct visit {
    std::uint64_t fingerprint;
    std::uint32_t steps_taken;
    std::uint32_t clock_readings;
    int locks_held;
  };

  void start() {
    changed();
    locks_held_ = 0;
    clock_readings_ = 0;
  }

  void changed() {
    visits_.clear();
    writes_.clear();
    leaps_.clear();
  }

  // For memory other than the thread's own stack. Storing the same value again is no change.
  void before_write(const void* address, std::size_t size);
  void lock_count_changed(int by) { locks_held_ += by; }
  std::uint32_t read_clock() { return clock_readings_++; }

  static std::uint64_t fingerprint_of(const entry_frame& entry, const std::byte* stack_top,
                                      std::span<const std::uint64_t> arguments);
  void note_read(std::uint64_t fingerprint, std::uint32_t steps_taken);
  // The earlier visit that the latest one repeats, if there is one.
  const visit* repeated() const;

  // Whether a loop that has come round watched the clock, and so may end if time passes. After a
  // few leaps of the clock at one place, it will not.
  bool may_end_with_time(const visit& earlier, std::uintptr_t code) const;
  void leapt(std::uintptr_t code);

 private:
  struct write {
    const void* address;
    std::size_t size;
    std::uint64_t old;
  };

  std::vector<visit> visits_;
  std::vector<write> writes_;
  std::vector<std::uintptr_t> leaps_;
  int locks_held_ = 0;
  std::uint32_t clock_readings_ = 0;
};

}  // namespace fencepost::detail::instrumented
