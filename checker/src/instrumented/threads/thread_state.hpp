// What the front end keeps for each thread of the model.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "exact/front_end.hpp"
#include "instrumented/hooks/entry.hpp"
#include "instrumented/memory/expected_accesses.hpp"
#include "instrumented/memory/thread_storage.hpp"
#include "instrumented/threads/loop_watch.hpp"
#include "instrumented/threads/recent_accesses.hpp"
#include "platform/address_range.hpp"
#include "runtime/model_memory.hpp"

namespace fencepost::detail::instrumented {

struct destructor {
  void (*run)(void* object);
  void* object;
};

// What the thread's last hooks said of its next atomic operation, or found in its last.
struct atomic_hints {
  static constexpr std::size_t unknown_size = SIZE_MAX;

  std::size_t size = 0;   // of the operation in progress
  bool is_piece = false;  // of a cut word
  std::uint64_t last_read = 0;
  const void* last_address = nullptr;  // of its last that was not on the seam
  const void* last_loaded = nullptr;   // if its last atomic operation was a load
  std::uintptr_t last_load_returned_to = 0;
  std::uint8_t races_as = 0;  // of the operation in progress
  std::optional<std::uint64_t> awaited{};
  bool weak_cas_follows = false;
  bool weak_cas_failed = false;
};

// For each part of the model's memory, a range in it that the thread is known to be free to use.
struct memory_zones {
  static constexpr int shift = 28;
  static constexpr std::size_t count = thread_numbers * (model_memory::region_size >> shift);

  std::array<platform::address_range, count> alive{};
  std::array<std::uint16_t, count> filled{};  // those of other threads that are not empty
  std::size_t filled_count = 0;
};

// Which of the thread's returns have to be looked at.
struct frame_watch {
  platform::address_range stack{};
  const exact::progress_mark* progress = nullptr;
  exact::progress_mark last_progress = nullptr;  // when a frame last ended
  std::uintptr_t last_top = 0;                   // of that frame
  std::uintptr_t lowest_watched = UINTPTR_MAX;   // no other thread has used the stack below this
  bool has_fibers = false;  // whose stacks may lie within its own, so that no return tells anything
};

// Counts the accesses without hooks that a thread makes in a row.
struct polling_watch {
  struct read {
    std::uintptr_t code = 0;
    const void* address = nullptr;
    std::uint64_t value = 0;

    bool operator==(const read&) const = default;
  };

  std::uint32_t count_access(std::uint32_t steps_taken) {
    if (std::exchange(steps, steps_taken) != steps_taken) accesses = 0;
    return ++accesses;
  }

  std::uint32_t steps = 0;
  std::uint32_t accesses = 0;  // since it had taken that many
  read suspect{};
};

struct thread_state {
  // A loop of plain reads is looked for only this often.
  static constexpr std::int64_t plain_accesses_between_looks = 50'000;

  const thread_storage* storage = nullptr;
  const std::byte* stack_top = nullptr;
  const std::byte* users_stack_top = nullptr;  // the frames above it are the checker's
  const std::byte* deepest = nullptr;          // of its stack, in any run
  bool only_replays = false;  // the graph has all its steps, so no loop of its can be new
  loop_watch loops;
  recent_accesses recent;
  std::vector<std::uint64_t> labels;  // hashes of those that it has reached
  std::int64_t plain_budget = 0;
  atomic_hints atomics;
  expected_accesses expected;
  polling_watch polling;
  std::uint64_t blocked_signals = 0;      // which a new thread inherits
  const void* cleared_by_join = nullptr;  // the std::thread that it is joining
  frame_watch frames;
  memory_zones zones;
  std::vector<destructor> destructors;       // of its thread_locals
  std::vector<destructor> late_destructors;  // to run after those

  // Inside a hook: the registers and the stack of the code that called it.
  const entry_frame& entry() const {
    return reinterpret_cast<const entry_frame*>(storage->second_stack_top)[-1];
  }
};

// Each thread of the model has its own thread-local storage.
inline constinit thread_local thread_state* running_thread = nullptr;

inline thread_state& this_thread() { return *running_thread; }

}  // namespace fencepost::detail::instrumented
