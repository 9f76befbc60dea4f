// Works out what a thread would do next if a hook gave it a certain result, without running it.
//
// It interprets the thread's integer instructions on a copy of its stack, up to the first thing
// that another thread or the checker could see. It gives up at any instruction that it does not
// know.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "platform/hook_shape.hpp"
#include "platform/live_state.hpp"

namespace fencepost::detail::platform {

struct thread_copy {
  thread_copy() = default;
  explicit thread_copy(const thread_view& seen)
      : frame(seen.frame),
        callee_saved(seen.callee_saved),
        stack(seen.stack.begin(), seen.stack.end()) {}

  thread_view view() const { return {frame, callee_saved, stack}; }

  std::uintptr_t frame = 0;
  std::array<std::uintptr_t, 5> callee_saved{};
  std::vector<std::uintptr_t> stack;
};

struct hook_reply {
  std::array<std::uint64_t, 2> result{};
  address_range overwritten{};    // what a failed CAS expected
  std::uint64_t found = 0;        // and what it puts there
  bool fails_on_a_match = false;  // for a CAS whose result is only the value that it read
};

// A call that the thread comes to, or its return to code that has no hooks.
struct arrival {
  thread_copy thread;
  std::uintptr_t target = 0;
  const hook_shape* hook = nullptr;
  // As far as a hook has them. For a CAS the last is the value that it expects, or if
  // that is an argument, whether the CAS is weak.
  std::array<std::uint64_t, 6> arguments{};
};

class look_ahead {
 public:
  // Whether the thread may go past a read of these bytes, which are not private to it.
  using read_test = std::function<bool(address_range bytes)>;

  explicit look_ahead(const code_map& code);
  ~look_ahead();

  // The thread's stack is private to it below `shared_from`.
  std::optional<arrival> from(const thread_view& thread, const hook_reply& reply,
                              std::uintptr_t shared_from, const read_test& may_read);

 private:
  class program;
  class machine;
  std::unique_ptr<program> program_;
};

}  // namespace fencepost::detail::platform
