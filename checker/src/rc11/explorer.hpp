// The rc11 engine: runs a compiled model against the graph that the search proposes.
//
// The model's threads are fibers. After each backtrack the model starts again and replays the
// graph: an operation takes its result from its thread's next event, and switches away only for a
// source that has not run yet. When every event has run, operations add new ones, until no thread
// can.
//
//   explorer.cpp    the loop over executions, and what ends it
//   threads.cpp     fibers, and whose turn it is
//   operations.cpp  what each call of the seam does to the graph
#pragma once

#include <array>
#include <boost/context/detail/fcontext.hpp>
#include <cstdint>
#include <map>
#include <optional>

#include <string>

#include "rc11/counterexample.hpp"
#include "rc11/errors.hpp"
#include "rc11/schedule.hpp"
#include "rc11/search.hpp"
#include "rc11/survey.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::rc11 {

class explorer : public model_run {
 public:
  explicit explorer(const search_request& request);

  result search() override;
  [[noreturn]] void fail(failure_kind kind, std::string_view summary, place where) final;
  [[noreturn]] void give_up(std::string_view reason) final;
  [[noreturn]] void discard() final;
  int current_thread() const final { return current_->number; }
  moment now() final;
  void freeing(const void* block, std::size_t size, place where) override;

  atomic_outcome perform(const atomic_op& op) final;
  std::uint64_t access(const plain_op& op) final;
  void fence(const order_ref& order) final;
  void notify(const void* atomic, value_type type, bool all, place where) final;
  void lock(const void* mutex, place where) final;
  bool try_lock(const void* mutex, place where) final;
  void unlock(const void* mutex, place where) final;
  bool wait_for_signal(const void* condition, const void* mutex, bool timed, place where) final;
  void signal(const void* condition, bool all, place where) final;
  std::uint64_t begin_attempt() final { return current_->done(); }
  [[noreturn]] void attempt_failed(std::uint64_t mark, place where) final;
  void run_threads(const thread_group& group) override;
  int choose(int count, place where) final;

 protected:
  // The C++ runtime's record of the exceptions being handled, which each fiber needs to itself.
  struct exception_state {
    void* caught = nullptr;
    unsigned uncaught = 0;
  };

  // The threads of one spawn. It must outlive them.
  struct team {
    const thread_group& group;
    // A join that leaves one thread running needs no event at the end of each of the others:
    // everything happens before it.
    bool marks_finish;
    thread_set members = 0;
    int joiner = -1;
  };

  struct alignas(128) thread {
    boost::context::detail::fcontext_t context = nullptr;
    model_memory::arena* arena = nullptr;
    const std::vector<event*>* events = nullptr;
    event* next = nullptr;  // the first of `events` that has not run
    event* last = nullptr;  // the thread's latest step in this run, or the spawn that began it

    int number = 0;
    thread_set bit = 0;

    const event* joined_by = nullptr;
    const team* member_of = nullptr;
    // Since its last event, a plain access that the graph does not hold.
    bool after_plain_access = false;
    std::byte* stack_top = nullptr;

    // How many of `events` have run.
    std::uint32_t done() const {
      return next != nullptr ? next->index - 1 : static_cast<std::uint32_t>(events->size());
    }
  };

  enum class ending : std::uint8_t { complete, stalled, pruned, foreign, failed, given_up };

  // For the instrumented front end, which sets `instrumented_`.
  virtual void switching_to(const thread& /*next*/) {}
  virtual location& locate(const void* address, value_type type) {
    return graph_.locate(address, type);
  }

  // explorer.cpp
  void search_all();
  void search_samples();
  bool take_sample(std::mt19937_64& random);
  void repeat_first_run();
  void note_blindness();
  void conclude_run();
  void find_endless_wait();
  bool changes_conflict();
  void replay_schedule(const std::string& schedule);
  void run_guided(guide path);
  void report_finding();
  void note_conflict(const event& access, const event* other);
  [[noreturn]] void diverged(place where);
  [[noreturn]] void departed();

  // threads.cpp
  void run_model();
  static void thread_main(boost::context::detail::transfer_t from);
  void map_stack(thread& user);
  void start_thread(thread& started, event& origin) const;
  thread_set free_threads(int count, place where);
  void spawn(team& started);
  event& add_spawn(const thread_group& group);
  void join(team& joined, place where);
  void follow_leader();
  void mark_finish();
  [[noreturn]] void finish_thread();
  [[noreturn]] void block(thread_wait wait);
  [[noreturn]] void end_run(ending why);
  bool is_ready(const event& step) const {
    return step.source == nullptr || step.source->ran > run_start_;
  }
  void wait_for_turn();
  // The lowest of a set that is not empty.
  thread& thread_at(thread_set threads) {
    return threads_[static_cast<unsigned>(__builtin_ctzll(threads))];
  }
  thread* next_thread();
  void hand_over();
  [[noreturn]] void leave();
  void switch_to(thread& next);

  // operations.cpp
  event* replay(action act, const void* address, place where);
  void take_step(event& step);
  event& append(action act, event_kind kind, const void* address, value_type type, place where);
  void commit(event& added);
  void steer(event& added);
  [[noreturn]] void exceed_limit(bool by_steps, place where);
  atomic_outcome perform_slowly(const atomic_op& op);
  event& add_atomic(const atomic_op& op);
  event& add_plain(const plain_op& op);
  site& use_site(const order_ref& order, access_kind access, bool cas_failure = false);
  const event& synchronise(action act, const void* address, value_kind kind, place where);
  [[noreturn]] void wait_in_loop(std::uint32_t mark, place where);
  std::uint64_t decide(action act, std::uint32_t count, place where);

  graph graph_;
  search_tree tree_;
  survey survey_;
  site_pairs load_buffering_;

  std::array<thread, thread_numbers> threads_;
  thread home_;  // the search itself, on the caller's stack
  thread* current_ = &home_;
  thread* previous_ = nullptr;
  exception_state* exceptions_;
  thread_set runnable_ = 0;
  thread_set parked_ = 0;  // runnable, but at a new operation before its turn
  thread_set unjoined_ = 0;
  thread_set finished_ = 0;
  thread_set joined_early_ = 0;  // while other threads ran on; `joined_by` says where
  bool has_leaders_ = false;
  bool instrumented_ = false;
  thread_set blocked_ = 0;
  std::array<thread_wait, thread_numbers> waits_;

  // Every step of every run gets the next tick, so an event has run if `ran > run_start_`.
  std::uint64_t tick_ = 0;
  std::uint64_t run_start_ = 0;
  std::uint64_t replay_end_ = 0;
  ending ending_ = ending::complete;
  finding finding_;

  std::optional<guide> guide_;
  std::map<const event*, source_place> callers_;
};

inline void explorer::take_step(event& step) {
  step.ran = ++tick_;
  current_->last = &step;
  current_->next = step.successor;
}

// Takes the thread's next operation from the graph, or returns null if it has no more there.
inline event* explorer::replay(action act, const void* address, place where) {
  const thread& me = *current_;
  if (me.next == nullptr) return nullptr;
  event& step = *me.next;
  if (step.act != act || step.address != address || step.prev != me.last) [[unlikely]] {
    diverged(where);
  }
  if (!is_ready(step)) hand_over();
  take_step(step);
  if (step.rmw) take_step(*step.successor);
  return &step;
}

}  // namespace fencepost::detail::rc11
