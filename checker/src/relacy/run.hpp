// The Relacy engine: runs a model's operations on Relacy's simulated threads and memory, once for
// each path through Relacy's tree of decisions.
//
// search.cpp holds the search and the ways in which an execution ends, memory.cpp atomics and
// cells, and threads.cpp everything that can block.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "relacy/choice_tree.hpp"
#include "relacy/event.hpp"
#include "relacy/fibers.hpp"
#include "relacy/schedule.hpp"
#include "relacy/simulator.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::relacy {

class relacy_run final : public model_run, private simulated_program {
 public:
  using model_run::model_run;

  result search() override;
  [[noreturn]] void fail(failure_kind kind, std::string_view summary, place where) override;
  [[noreturn]] void give_up(std::string_view reason) override;
  void discard() override;
  int current_thread() const override { return fibers_.current(); }
  void freeing(const void* block, std::size_t size, place where) override;

  atomic_outcome perform(const atomic_op& op) override;
  std::uint64_t access(const plain_op& op) override;
  void fence(const order_ref& order) override;
  void notify(const void* atomic, value_type type, bool all, place where) override;
  void lock(const void* mutex, place where) override;
  bool try_lock(const void* mutex, place where) override;
  void unlock(const void* mutex, place where) override;
  bool wait_for_signal(const void* condition, const void* mutex, bool timed, place where) override;
  void signal(const void* condition, bool all, place where) override;
  std::uint64_t begin_attempt() override { return events_.size(); }
  void attempt_failed(std::uint64_t mark, place where) override;
  void run_threads(const thread_group& group) override;
  int choose(int count, place where) override;

 private:
  enum class ending : std::uint8_t { complete, dropped, failed, given_up, needs_more_threads };

  // Entries outlive their execution, since the next one will use the same addresses.
  struct location {
    std::uint64_t run = 0;  // the other members are those of this run of the body
    const void* address = nullptr;
    object* state = nullptr;
    object_kind object_class = object_kind::cell;
    value_type type{value_kind::opaque, 0};
    written_value newest{};  // for a mutex, the owner's number plus one, or zero
    int constructed = -1;    // indices into events_
    int destroyed = -1;
    thread_set spinners = 0;  // the threads whose failed spin_until read it
  };

  enum class activity : std::uint8_t { idle, running, joining, waiting, spinning };

  struct thread_state {
    activity doing = activity::idle;
    // The scheduler has just picked it, and it has done nothing since that another thread can see.
    bool just_scheduled = true;
    int spurious_left = 0;
    std::size_t steps = 0;
    int blocked_at = -1;  // the event that it waits or spins after
    place blocked_in = nowhere;
    int parent = 0;
    const thread_group* group = nullptr;
    int index = 0;
    int children_left = 0;
    std::uint64_t end_time = 0;
  };

  bool is_describing() const { return context().state.is_describing(); }

  // search.cpp
  void run_thread(int thread) override;
  unsigned decide(unsigned count) override;
  [[noreturn]] void stuck() override;
  [[noreturn]] void relacy_failed(const char* reason) override;
  void use_simulator(int threads);
  void search_tree();
  void replay(const std::string& bytes);
  ending execute();
  ending execute_once();
  failure failure_in_full();
  failure last_failure();
  [[noreturn]] void end(ending how);
  [[noreturn]] void not_repeated();
  event& record(const event& step);
  void count_step(const event& step);
  void follow_plan(const event& step);
  source_place locate(place where) const;

  // memory.cpp
  location& find(const void* address, object_kind object_class, value_type type);
  void create(location& fresh, object_kind object_class, value_type type);
  void check_use(location& target, use_kind kind, const event& step);
  [[noreturn]] void report_race();
  void check_alive(const location& target);
  void set_newest(location& target, std::uint64_t bits);
  const site& site_for(const order_ref& order, access_kind access, bool cas_failure = false);
  std::uint64_t others_seen() const;
  void construct(const plain_op& op, event step);
  std::uint64_t load(const atomic_op& op, step_kind kind);
  void store(const atomic_op& op);
  atomic_outcome read_modify_write(const atomic_op& op);
  bool fails_spuriously();

  // threads.cpp
  thread_state& self() { return threads_[current_thread()]; }
  void preempt();
  void run_child(int thread);
  thread_set free_threads(int count);
  void begin_waiting(activity how, int step, place where);
  std::uint64_t wait_for_change(const atomic_op& op);
  void acquire(location& mutex, place where);
  void release(const void* mutex, place where);
  void wake(const void* address, value_type type, bool all, place where);
  bool is_local(const location& target, std::size_t mark) const;
  void changed(location& target);

  result found_;
  fiber_set fibers_;
  std::unique_ptr<simulator> simulator_;
  choice_tree tree_;
  std::optional<schedule> plan_;  // followed in place of the tree
  std::unordered_map<const void*, location> locations_;
  std::uint64_t run_ = 0;

  // The state of one execution.
  std::array<thread_state, thread_numbers> threads_{};
  std::array<std::vector<location*>, thread_numbers> watched_;  // by each spinning thread
  std::vector<location*> used_;
  std::vector<event> events_;
  step_note failure_note_{};
  std::vector<step_note> notes_;  // of the events, in a run that is described
  std::uint64_t history_ = 0;     // a hash of the events
  std::size_t choices_followed_ = 0;
  std::size_t steps_followed_ = 0;
  bool discarded_ = false;
  ending ending_ = ending::complete;
  failure failure_;  // without its trace, message and schedule
};

}  // namespace fencepost::detail::relacy
