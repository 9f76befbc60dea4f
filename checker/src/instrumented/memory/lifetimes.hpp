// Checks that memory which belongs to another thread is alive when a thread uses it.
//
// A block's allocation must happen before each use. A frame's end, and the end of a thread's
// thread_locals, must happen after each. Each thread remembers the ranges of others' memory that
// passed, so most accesses cost one comparison.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "exact/execution.hpp"
#include "instrumented/threads/thread_state.hpp"

namespace fencepost::detail::instrumented {

class lifetimes {
 public:
  explicit lifetimes(exact::execution& run) : execution_(run) {}

  void begin_run();
  void begin_thread(thread_state& state);
  void end_thread();

  static bool is_known_alive(const void* address) {
    const std::uintptr_t at = reinterpret_cast<std::uintptr_t>(address);
    const std::uintptr_t zone = (at - model_memory::base) >> memory_zones::shift;
    return zone >= memory_zones::count || this_thread().zones.alive[zone].holds(at);
  }
  // For an access that is not. `code` is where it is made.
  void check(const void* address, std::uintptr_t code);

  void allocated(const void* block);
  // From the hook for a function's return. All of the stack below `top` is dead.
  void frame_ends(std::uintptr_t top);
  // The end of the frame that holds this object must be looked at, though no other thread uses it.
  void watch_own(const void* object);

 private:
  struct allocation {
    std::uintptr_t start;  // this block and all later ones
    std::uint32_t step;
  };

  struct death {
    std::uintptr_t top;
    std::uint32_t step;
  };

  struct owner {
    thread_state* state = nullptr;
    bool has_ended = false;
    std::vector<allocation> allocations;
    std::vector<death> deaths;              // a later one has a lower top
    platform::address_range shared_locals;  // its thread_locals that others have used
  };

  void check_heap(int number, std::uintptr_t at, std::uintptr_t code);
  void check_stack(int number, std::uintptr_t at, std::uintptr_t code);
  void check_thread_local(int number, std::uintptr_t at, std::uintptr_t code);
  std::uintptr_t stack_pointer_of(int number) const;
  void range_dies(platform::address_range dying);
  static void remember(std::uintptr_t at, platform::address_range alive);

  exact::execution& execution_;
  std::array<owner, thread_numbers> owners_;
  thread_set begun_ = 0;
};

}  // namespace fencepost::detail::instrumented
