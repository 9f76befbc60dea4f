// A strategy decides which graphs the model is run on. It moves through the exploration tree, and
// has the engine run the model from each graph that it arrives at.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include <fencepost/options.hpp>

#include "search/tree.hpp"

namespace fencepost::detail::exact {

enum class run_end : std::uint8_t {
  complete,
  blocked,    // no thread can go on
  pruned,     // a thread is blocked, and nothing further down the tree can change that
  abandoned,  // by strategy::decide()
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

 protected:
  ~thread_order() = default;
};

class strategy;

// What a strategy may ask of the engine.
class runner {
 public:
  // Replays the graph from the start of the model, and then extends it for as long as it can.
  virtual run_end run(strategy& chooser) = 0;
  // The same twice, which fails unless the model does the same both times.
  virtual run_end run_first(strategy& chooser) = 0;
  // After a blocked run: `failed` if that is a deadlock or a livelock, and otherwise `blocked`.
  virtual run_end diagnose_blocked() = 0;
  // Adds the run that just ended to the result, unless it is blocked and the diagnosis is `failed`.
  virtual run_end count(run_end end) = 0;
  // After a move in the tree: whether one of the accesses that it changed races. That is a failure.
  virtual bool finds_race(std::span<event* const> changed) = 0;

  virtual bool out_of_time() = 0;
  virtual void report_progress(double fraction) = 0;
  virtual std::uint64_t executions() const = 0;

 protected:
  ~runner() = default;
};

struct conclusion {
  // With `failed`, the engine reports the failure that it last met. With `incomplete` and no
  // message, it says why it gave up or ran out of time.
  fencepost::verdict verdict;
  std::string message{};
  std::uint64_t part = 0;  // for result::failed_part
};

class strategy {
 public:
  virtual ~strategy() = default;

  virtual conclusion search(runner& model) = 0;
  // Sees each new event once it has its default, and may redirect it. False abandons the run.
  virtual bool decide(event& /*added*/) { return true; }
  // Null leaves the order to the engine, which may then prune runs and use symmetry.
  virtual const thread_order* order() const { return nullptr; }
};

// The strategy that the options ask for.
std::unique_ptr<strategy> make_strategy(exploration_tree& tree, const search_options& options);

}  // namespace fencepost::detail::exact
