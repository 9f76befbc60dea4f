// What each operation means, for the oracle: the event that it adds, given the value that it reads.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "axioms.hpp"
#include "generation/program.hpp"

namespace fencepost::oracle {

// A mutex's value is this bit, and one more for each thread that waits on its condition variable.
// Programs signal only under the mutex, so the holder can keep the waiters until it unlocks.
inline constexpr int locked_bit = 1;
constexpr int waiter_bit(int thread) { return 2 << thread; }

enum class status : std::uint8_t {
  running,
  finished,
  blocked,  // by a failed evaluation of a spin or a lock, which stays in the graph
  asleep,   // the same, in a wait
  discarded,
};

struct thread_state {
  const script* steps = nullptr;
  int index = 0;
  int spurious_left = 0;
  status state = status::running;
  std::size_t next = 0;
  std::vector<int> log{};
  std::array<std::optional<int>, mutex_count> held{};  // the waiters of each mutex that it holds
  bool relocking = false;                              // in the second half of a condition wait
  int latest_event = event::none;

  // Past its script, a thread unlocks each mutex.
  operation current() const;
  void advance();
  void skip_to_operation();
};

// One way for a thread to go on.
struct transition {
  thread_state after{};
  std::memory_order order = std::memory_order_relaxed;
  std::optional<int> written{};
};

// The location of the thread's next event.
int location_of(const operation& op);
bool reads_next(const thread_state& thread);
bool makes_event(action kind);

// `value` is what the operation reads, if it does.
std::vector<transition> transitions(const thread_state& thread, int value);

}  // namespace fencepost::oracle
