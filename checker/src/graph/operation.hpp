// What a thread can ask for: the name of an operation, its memory order, and the rules by which a
// read goes on to write or to wait.
#pragma once

#include <atomic>
#include <cstdint>

#include <fencepost/checked/operation.hpp>

namespace fencepost::detail::exact {

// The name by which a replay recognises a step and a trace shows it. What the step does to the
// graph is in its event_kind and its read_rule. Replay tokens hold a hash of these numbers, so add
// new ones at the end.
enum class operation : std::uint8_t {
  load,
  wait,
  store,
  exchange,
  add,
  subtract,
  bit_and,
  bit_or,
  bit_xor,
  bit_nand,
  strong_cas,
  weak_cas,
  construct,
  destroy,
  plain_read,
  plain_write,
  lock,
  try_lock,
  unlock,
  sleep,  // joins a condition variable's waiters
  wake,
  signal_one,
  signal_all,
  notify_one,  // of an atomic
  notify_all,
  fence,
  choice,
  spurious_wake,
  timeout,
  spawn,
  finish,
  join,
  follow,
  held_up,           // the clock leaps between two readings
  time_passes,       // the clock leaps because a loop is watching it
  library_call,      // applies a transition
  piece_step,        // of an access that is wider than its location
  spurious_failure,  // of a weak CAS that is made of such steps
  reuse,             // of a freed block
  pick,              // the kernel's choice, such as whom to wake
  migration,         // to another processor

  many_turns,  // of a loop that counts them
  none = 255,
};

constexpr operation operation_of(atomic_kind kind) { return static_cast<operation>(kind); }
constexpr operation operation_of(plain_kind kind) {
  return static_cast<operation>(static_cast<int>(operation::construct) + static_cast<int>(kind));
}
static_assert(operation_of(atomic_kind::weak_cas) == operation::weak_cas);
static_assert(operation_of(plain_kind::write) == operation::plain_write);

// A memory order as a set of bits.
namespace mode {
inline constexpr std::uint8_t relaxed = 0;
inline constexpr std::uint8_t acquire = 1;
inline constexpr std::uint8_t release = 2;
inline constexpr std::uint8_t seq_cst = 4;

constexpr std::uint8_t of(std::memory_order order) {
  constexpr std::uint8_t by_order[] = {relaxed, acquire,           acquire,
                                       release, acquire | release, acquire | release | seq_cst};
  return by_order[static_cast<int>(order)];
}
}  // namespace mode

// When a read is the first half of an update. "Equal" compares its value with `expected`.
enum class update_rule : std::uint8_t {
  never,
  always,
  if_equal,
  if_equal_weakly,  // it may also fail spuriously
  if_nonzero,
  clear_any_bit,  // if there is one; the search tries each
  by_transition,
};

// When a read leaves its thread waiting.
enum class wait_rule : std::uint8_t {
  never,
  while_equal,     // until a notify
  until_equal,     // until the value changes
  until_cleared,   // until it reads the very update that clears a bit of `expected`
  until_possible,  // for its transition
};

struct read_rule {
  update_rule updates = update_rule::never;
  wait_rule waits = wait_rule::never;
  atomic_kind function = atomic_kind::exchange;  // of the value read and the operand
  std::uint8_t update_mode = mode::relaxed;
  std::uint8_t read_mode = mode::relaxed;  // when it does not write
  bool keeps_order : 1 = false;  // as a system call does: it neither overtakes nor is overtaken
  bool ends_release_sequence : 1 = false;  // as a store does
  bool may_follow_free : 1 = false;
  bool is_machine : 1 = false;  // see consistency/x86_tso.hpp
};

struct access_payload;

// How a modelled call changes a word. It must be a pure function of its arguments.
struct transition {
  struct outcome {
    bool is_possible;
    bool writes;
    std::uint64_t value;
  };

  static constexpr outcome impossible() { return {false, false, 0}; }
  static constexpr outcome only_reads() { return {true, false, 0}; }
  static constexpr outcome writes(std::uint64_t value) { return {true, true, value}; }

  // For traces. An empty one hides the step, and with null it is shown as its operation.
  const char* name;
  outcome (*apply)(const access_payload& access, std::uint64_t found);
};

}  // namespace fencepost::detail::exact
