// What the current thread would come to next, were a call of its to return some value.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "instrumented/threads/loop_watch.hpp"
#include "platform/look_ahead.hpp"

namespace fencepost::detail::instrumented {

// Two threads with the same identity go on alike.
struct outlook {
  std::uint64_t identity;  // of the rest
  std::uint64_t state;
  std::uintptr_t return_address;
  const platform::hook_shape* hook;
  std::array<std::uint64_t, 6> arguments;
};

// The shared memory that a look ahead has asked about. Its result stands while the answers do.
class premises {
 public:
  // It goes past only such reads as repeat one of the thread's first `horizon` recent_accesses.
  bool ask(platform::address_range bytes, std::uint32_t horizon);
  bool hold(std::uint32_t horizon) const;

 private:
  struct premise {
    platform::address_range bytes;
    std::optional<std::uint64_t> value;  // none if it was not read
  };

  std::vector<premise> asked_;
};

// One for the process. Call it inside an ordinary_heap.
class foresight {
 public:
  static foresight& of_program();

  platform::live_states& live() { return live_; }

  // These remember their results. They give nothing if the code cannot be followed.
  std::optional<outlook> after(const loop_watch::visit& from, const platform::hook_reply& reply,
                               std::uint32_t horizon);
  // This moves the thread on, and takes its whole stack to be private.
  std::optional<outlook> advance(platform::thread_copy& thread, const platform::hook_reply& reply,
                                 std::uint32_t horizon, premises& relied_on);

 private:
  struct memory {
    std::optional<outlook> found;
    premises relied_on;
  };

  foresight();
  outlook outlook_of(const platform::arrival& arrived);

  platform::live_states live_;
  platform::look_ahead machine_;
  std::unordered_map<std::uint64_t, memory> remembered_;
};

std::uint64_t hash_of(const platform::hook_reply& reply);

}  // namespace fencepost::detail::instrumented
