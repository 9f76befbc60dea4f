// Whose turn it is.
//
// The model's threads are fibers. Each run starts the model again and replays the graph: an
// operation takes its thread's next event, and switches away only for a source that has not run
// yet. When every event has run, operations add new ones, until no thread can.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/liveness.hpp"
#include "graph/graph.hpp"
#include "platform/fiber.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

struct alignas(128) model_thread {
  event* next = nullptr;  // the first of `events` that has not run
  event* last = nullptr;  // its latest step in this run, or the spawn that began it
  const event_list* events = nullptr;
  int number = 0;
  // Since its last event, it has made a plain access that the graph does not hold.
  bool after_plain_access = false;
  bool is_interchangeable = false;
  spin_test* spins = nullptr;  // for its next read
  const location* parked_on = nullptr;
  thread_set bit = 0;
  platform::fiber fiber;

  void begin_after(event& spawn) {
    last = &spawn;
    spins = nullptr;
    fiber.start();
  }
  std::uint32_t steps_taken() const {
    return next != nullptr ? next->index - 1 : static_cast<std::uint32_t>(events->size());
  }
};

class scheduler {
 public:
  explicit scheduler(graph& replayed);

  // The graph that runs replay and extend. Change it only between them.
  graph& events() const { return *graph_; }
  void use(graph& replayed);

  // From outside the model: runs thread 0, and returns when some thread ends the run.
  run_end run(const thread_order* order);
  // If the run failed because no thread could follow the graph, the one that was running.
  std::optional<int> lost_thread() const { return lost_thread_; }
  // Makes it as if the whole graph had just run, in some order in which it can.
  void pretend_to_run();
  // The events of this run, or of the last, in the order in which they ran.
  std::vector<const event*> steps_in_order() const;
  thread_set pruned_by() const { return pruned_by_; }
  thread_set blocked() const { return blocked_; }
  const thread_waits& waits() const { return waits_; }

  model_thread& current() const { return *current_; }
  model_thread& thread(int number) { return threads_[number]; }
  const model_thread& thread(int number) const { return threads_[number]; }
  platform::fiber& outside() { return outside_.fiber; }
  const thread_order* order() const { return order_; }
  bool is_runnable(int number) const { return (runnable_ & thread_bit(number)) != 0; }
  // The threads besides thread 0 that have started and have not been joined.
  thread_set unjoined() const { return unjoined_; }

  bool is_ready(const event& step) const {
    return step.waits_for == nullptr || has_run(*step.waits_for);
  }
  bool has_run(const event& step) const { return step.ran > run_start_; }
  std::uint64_t run_number() const { return runs_; }
  bool is_of_this_run(std::uint64_t tick) const { return tick > run_start_; }
  // Moves the current thread over the step, and over its write half if it has one.
  void take(event& step) {
    event* last = &step;
    step.ran = ++tick_;
    if (step.rmw) {
      last = step.successor;
      last->ran = ++tick_;
    }
    model_thread& me = *current_;
    me.last = last;
    me.next = last->successor;
  }

  // Each must have been told to begin_after() its spawn.
  void start(thread_set children) {
    runnable_ |= children;
    unjoined_ |= children;
  }
  void joined(thread_set children) { unjoined_ &= ~children; }
  void wake(int number) { runnable_ |= thread_bit(number); }

  // The rest are for the current thread, and let others run. This one returns when its next event
  // is ready, if it has one.
  void yield();
  void yield_to(model_thread& next);
  // Returns when it may add an event: new events are added only to a graph that has run whole.
  void wait_for_turn();
  bool must_wait_for_turn() const {
    return tick_ < replay_end_ || order_ != nullptr || hurried_ != 0;
  }
  // Puts off a read that would leave the thread waiting. Returns true after a write to the
  // location, and false when no other thread can go on. If it `hurries`, it goes next after that
  // write.
  bool park(const location& loc, bool hurries);
  void unpark_readers_of(const location& written) {
    if (parked_ != 0) unpark(written);
  }
  // Returns after wake().
  void sleep();
  // For the rest of this run.
  [[noreturn]] void block(const thread_wait& wait);
  [[noreturn]] void exit();
  [[noreturn]] void end_run(run_end why);
  [[noreturn]] void prune();

 private:
  model_thread& next_thread();
  void unpark(const location& written);
  [[noreturn]] void exit_to(model_thread& next);

  model_thread* current_ = &outside_;
  // Every step of every run gets the next tick, so an event has run if `ran > run_start_`.
  std::uint64_t tick_ = 0;
  std::uint64_t runs_ = 0;
  std::uint64_t run_start_ = 0;
  std::uint64_t replay_end_ = 0;
  const thread_order* order_ = nullptr;
  thread_set runnable_ = 0;
  thread_set waiting_ = 0;  // runnable, but at a new operation before its turn
  thread_set unjoined_ = 0;
  thread_set blocked_ = 0;
  thread_set pruned_by_ = 0;
  thread_set parked_ = 0;
  thread_set hurrying_ = 0;  // of those
  thread_set hurried_ = 0;   // and of those that a write has just woken
  run_end end_ = run_end::complete;
  std::optional<int> lost_thread_;
  graph* graph_ = nullptr;
  thread_waits waits_;
  std::array<model_thread, thread_numbers> threads_;
  model_thread outside_;  // the search itself, on the caller's stack
};

}  // namespace fencepost::detail::exact
