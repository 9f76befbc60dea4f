// The part of a thread's registers and stack that can still affect what it does.
//
// A value is dead if every path through its function overwrites it before reading it. What is left
// of an earlier turn of a loop is usually dead, so two turns can have the same live state and
// differ in their bytes. Whatever the analysis cannot follow counts as live.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "platform/code_map.hpp"

namespace fencepost::detail::platform {

// A thread that is calling a hook, as entry_frame shows it. The stack may be a copy.
struct thread_view {
  std::uintptr_t frame;  // the address of stack[0]
  std::array<std::uintptr_t, 5> callee_saved;
  std::span<const std::uintptr_t> stack;

  std::uintptr_t return_address() const { return stack[1]; }
};

std::uint64_t hash_of_every_byte(const thread_view& thread);

class live_states {
 public:
  explicit live_states(const code_map& code);
  ~live_states();

  // Of the state in which the call will return, but for its result.
  std::uint64_t hash_of(const thread_view& thread);
  // False only if the thread cannot come back to this call without leaving its outermost function.
  bool may_be_in_loop(const thread_view& thread);

 private:
  class analyses;
  std::unique_ptr<analyses> analyses_;
};

}  // namespace fencepost::detail::platform
