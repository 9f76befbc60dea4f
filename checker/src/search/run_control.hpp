// How a strategy takes part in one run of the model.
#pragma once

#include <cstdint>

#include "graph/event.hpp"

namespace fencepost::detail::exact {

enum class run_end : std::uint8_t {
  complete,
  blocked,    // no thread can go on
  pruned,     // a thread is blocked, and nothing further down the tree can change that
  abandoned,  // by run_control::decide()
  failed,
  given_up,  // a limit was reached, or the model did something that cannot be checked
};

// For a strategy that says not only what each operation reads, but which thread goes when.
class thread_order {
 public:
  // The threads that may run next; the lowest does. `waiting` are those of the runnable ones that
  // have come to a new operation, and the others have yet to get that far.
  virtual thread_set next_threads(thread_set runnable, thread_set waiting) const = 0;
  // If so, the thread is not stopped in what looks like a spin loop.
  virtual bool has_steps_for(int thread) const = 0;
  // The numbers for the children of the spawn that the thread is making, or none for any.
  virtual thread_set children(int thread) const = 0;
  // Whether a thread with no more steps is stopped where a reduction would stop it.
  virtual bool reduces() const { return false; }

 protected:
  ~thread_order() = default;
};

// Foresees what a thread would do with the value of the read that it is about to make.
class spin_test {
 public:
  // It would only come back to that read.
  virtual bool spins_on(std::uint64_t value) = 0;
  // It would stop at once, as a thread that spins or whose turn shows nothing new. Ask when the
  // read is the newest event.
  virtual bool stops_on(std::uint64_t value, bool fails_spuriously) = 0;

 protected:
  ~spin_test() = default;
};

class run_control {
 public:
  // Sees each new event once it has its default, and may redirect it. False abandons the run.
  virtual bool decide(event& /*added*/) { return true; }
  // Null leaves the order to the engine, which may then prune runs and use symmetry.
  virtual const thread_order* order() const { return nullptr; }

  // The rest is for samples. The thread has done nothing since `mark` but read: whether it goes
  // round its loop again, in place of being blocked. Other threads may run meanwhile.
  virtual bool takes_another_turn(int /*thread*/, std::uint32_t /*mark*/) { return false; }
  // If so, .max_steps does not apply.
  virtual bool has_own_limit() const { return false; }
  // If so, the run leaves out analyses that cost more for each step as it grows.
  virtual bool is_long() const { return false; }
  // In a run that is being described: whether the trace may show the step that was just decided.
  virtual bool shows_newest_step() const { return true; }

 protected:
  ~run_control() = default;
};

}  // namespace fencepost::detail::exact
