// What the front end keeps for each thread of the model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "instrumented/hooks/entry.hpp"
#include "instrumented/memory/thread_storage.hpp"
#include "instrumented/threads/loop_watch.hpp"

namespace fencepost::detail::instrumented {

struct destructor {
  void (*run)(void* object);
  void* object;
};

// What the thread's last hooks said of its next atomic operation, or found in its last.
struct atomic_hints {
  std::size_t size = 0;  // of the operation in progress
  std::uint64_t last_read = 0;
  const void* last_loaded = nullptr;  // if its last atomic operation was a load
  std::optional<std::uint64_t> awaited{};
  bool weak_cas_follows = false;
  bool weak_cas_failed = false;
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
  std::int64_t plain_budget = 0;
  std::uint32_t unseen_accesses = 0;
  atomic_hints atomics;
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
