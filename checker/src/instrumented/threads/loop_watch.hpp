// Finds a thread's spin loops without being told of them.
//
// At each read it keeps a copy of the thread: the call's arguments, the callee-saved registers and
// the stack. If the same state recurs and the thread has changed no memory since, the steps between
// did nothing, and the thread can wait as spin_until makes it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "platform/address_range.hpp"
#include "platform/live_state.hpp"

namespace fencepost::detail::instrumented {

inline std::uint64_t hash_of_call(std::uintptr_t place,
                                  std::initializer_list<std::uint64_t> arguments) {
  std::uint64_t hash = place;
  for (const std::uint64_t each : arguments) hash = std::rotl(hash * 0x9e3779b97f4a7c15, 29) + each;
  return hash;
}

class loop_watch {
 public:
  struct visit {
    std::uint64_t call;  // a hash of its place and its arguments
    std::uint32_t steps_taken;
    std::uint32_t accesses_made;  // see recent_accesses
    std::int64_t time;
    bool is_call;  // or else a stop, where the registers say more
    // Once the read has returned.
    const void* object = nullptr;
    std::uint64_t value = 0;
    std::uint32_t steps_after = 0;

    std::uint32_t clock_readings = 0;
    int locks_held = 0;
    std::uint32_t writes_made = 0;
    std::uintptr_t frame = 0;
    std::array<std::uintptr_t, 5> callee_saved{};
    std::size_t stack_start = 0;
    std::size_t stack_size = 0;
    mutable std::uint64_t state = 0;  // its hash, once that is needed
  };

  struct atomic_store {
    const void* address = nullptr;
    std::uintptr_t code = 0;
    std::uint32_t steps_after = 0;
  };

  // With no `live`, two states are the same only if every byte is.
  void start(platform::live_states* live) {
    changed();
    live_ = live;
    locks_held_ = 0;
    clock_readings_ = 0;
  }

  void changed() {
    visits_.clear();
    stacks_.clear();
    writes_.clear();
    leaps_.clear();
    unchanged_from_ = judged_writes_ = 0;
    store_ = {};
  }
  // A change too, but one that the next turn of a loop may overwrite.
  void stored(const atomic_store& made, bool is_change);
  // The only one since the thread last did more than that, if its address is not null.
  const atomic_store& last_store() const { return store_; }

  // For memory other than the thread's own stack. Storing the same value again is no change.
  void before_write(const void* address, std::size_t size);
  void lock_count_changed(int by) { locks_held_ += by; }
  std::uint32_t read_clock() { return clock_readings_++; }

  void note_read(visit made, const platform::thread_view& thread);
  // Since the thread last did more than read and write plain memory, oldest first.
  std::span<visit> visits() { return visits_; }
  platform::thread_view thread_at(const visit& made) const;
  std::uint64_t state_at(const visit& made) const;
  // The earlier visit that the latest one repeats, if there is one.
  const visit* repeated() const;
  // The same for a visit that is yet to come.
  const visit* find_repeated(std::uint64_t call, std::uint64_t state) const;

  // Whether every plain write since the visit lies in these bytes, or has changed nothing.
  bool has_written_only(platform::address_range allowed, const visit& since) const;
  bool has_written_to(platform::address_range bytes) const;

  // Whether a loop that has come round watched the clock, and so may end if time passes. After a
  // few leaps of the clock at one place, it will not.
  bool may_end_with_time(const visit& earlier, std::uintptr_t code) const;
  void leapt(std::uintptr_t code);

 private:
  struct write {
    platform::address_range bytes;
    std::uint64_t old;
  };

  void forget_oldest();
  template <class Test>
  const visit* find_before(std::size_t end, Test is_alike) const;

  platform::live_states* live_ = nullptr;
  std::vector<visit> visits_;
  std::vector<std::uintptr_t> stacks_;
  std::vector<write> writes_;
  atomic_store store_;
  std::vector<std::uintptr_t> leaps_;
  std::size_t unchanged_from_ = 0;  // the first visit since memory last changed
  std::size_t judged_writes_ = 0;
  int locks_held_ = 0;
  std::uint32_t clock_readings_ = 0;
};

}  // namespace fencepost::detail::instrumented
