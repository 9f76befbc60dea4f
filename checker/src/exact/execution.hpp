// The exact engine, as a front end sees it: one execution of a model at a time.
//
// A front end holds an execution, calls search(), and turns what the model's code then does into
// the calls below. Each acts for the current thread. Any may switch to another thread, and any may
// never return: a run that fails or blocks is dropped without unwinding.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "exact/endless_loops.hpp"
#include "exact/front_end.hpp"
#include "exact/overwritten_stores.hpp"
#include "exact/thread_table.hpp"

namespace fencepost::detail::exact {

class execution final {
 public:
  // Runs `model`'s body for thread 0. Throws std::system_error if its stack cannot be mapped.
  execution(model_run& model, const front_end_traits& front_end);

  void read_objects_with(memory_reader& memory) {
    recorder_.read_objects_with(*(memory_ = &memory));
  }
  result search();

  // Operate.
  atomic_outcome operate(const atomic_op& op);
  std::uint64_t operate(const plain_op& op);
  void fence(const order_ref& order);
  // Ends the atomic waits that the thread's earlier writes allow to end.
  void notify(const void* atomic, value_type type, bool all, place where,
              bool may_follow_free = false);
  // The outcome has the value that the transition found.
  atomic_outcome operate(const transition_op& op, place where);
  // Reads, and goes on by the operation's rule; returns whether it wrote. A thread that the rule
  // leaves waiting does not return, and is no deadlock if it `may_time_out`.
  bool read_internal(const internal_op& op, place where, bool may_time_out = false);
  // Writes the operand, releasing. Returns whether that follows the thread's own update.
  bool write_internal(const internal_op& op, place where);

  // Choose. The search tries each alternative; a spurious one only as often as .spurious allows.
  std::uint32_t choose(operation op, std::uint32_t alternatives, place where);
  std::uint32_t choose_spuriously(operation op, std::uint32_t alternatives, place where);
  bool happens_spuriously(operation op, place where) {
    return choose_spuriously(op, 2, where) != 0;
  }

  // Block. The thread has done nothing since `mark`, a value of steps_taken(), but read. This
  // returns only in a sample or its replay, where the thread is to go round its loop again.
  void spin(std::uint32_t mark, place where);
  // The same, but fails as a misuse if it has written.
  void attempt_failed(std::uint32_t mark, place where);
  // The execution is of no interest, but the other threads may yet fail.
  [[noreturn]] void discard();

  // For a front end's reductions.
  bool reduces() const { return model_.context().search.reductions; }
  bool is_sampling() const { return recorder_.control().has_own_limit(); }
  void test_next_read_with(spin_test* test) { scheduler_.current().spins = test; }
  bool may_drop_turns() const;
  // Its last steps, which end in a read, show nothing that an execution without them does not.
  [[noreturn]] void drop_turn();
  // For a thread that is about to wait, and then read again, because of the value that it has read.
  void prune_if_last_read_was_stale();
  // Whether the load at that step could have had the source of its last read, or of the one that is
  // being added, with no more synchronisation, and it has written nothing since, unless by
  // a last step that stored to `overwritten`.
  bool could_have_read_at(std::uint32_t step, bool is_being_added, const void* overwritten);
  bool is_mirroring() const {
    return scheduler_.order() != nullptr && scheduler_.order()->reduces();
  }
  // It has released nothing since it had taken this many steps. Only steps before `step` count.
  std::uint32_t last_release(std::uint32_t step = UINT32_MAX) const;

  // Spawn and join.
  void spawn(team& started) { threads_.spawn(started); }
  void join(team& joined, place where) { threads_.join(joined, where); }
  bool is_known(const team& started) const { return threads_.is_known(started); }
  // Gives a thread, or for none the caller of search(), thread-local storage of its own.
  void use_thread_pointer(std::optional<int> thread, std::uintptr_t pointer);

  // Fail.
  [[noreturn]] void fail(failure_kind kind, std::string_view summary, place where) {
    failures_.fail(kind, summary, where);
  }
  [[noreturn]] void give_up(std::string_view reason) { failures_.give_up(reason); }
  // The rest return if the thread is in the middle of a cycle, which has to be closed first.
  void fail_and_go_on(failure_kind kind, std::string_view summary, place where,
                      const void* subject = nullptr) {
    failures_.fail_and_go_on(kind, summary, where, subject);
  }
  void check_allocated(const void* address, place where) {
    failures_.check_allocated(address, where);
  }
  bool is_in_cycle() const { return !failures_.are(errors::reported); }
  // The run's values are only guesses, so nothing in it is a failure.
  bool is_speculating() const { return failures_.are(errors::ignored); }
  // Fails if an operation on the block does not happen before the thread frees it.
  void check_free(const void* block, std::size_t size, place where);
  // For a front end that checks plain memory itself.
  void fail_by_race(const access_report& access, const access_report& earlier, race_advice advice);
  void fail_by_use_after_free(const access_report& access);
  void fail_by_race_with_free(const access_report& earlier, place where);

  // What the current thread has done, and what it knows.
  int current_thread() const { return me().number; }
  std::span<std::byte> stack() const { return me().fiber.stack(); }
  std::uint32_t steps_taken() const { return me().steps_taken(); }
  const progress_mark* progress() const { return &me().last; }
  known_steps known() const { return known_steps(*me().last->hb); }
  moment now() const;
  // The threads besides thread 0 that have started and have not been joined.
  thread_set unjoined() const { return scheduler_.unjoined(); }
  // Straight after an atomic operation that read: whether no operation had written there before.
  bool has_read_initial_value() const {
    const event& read = me().last->rmw ? *me().last->prev : *me().last;
    return read.source == &read.loc->initial;
  }
  // Whether a trace may show its last step; and straight after an update, that it ignores the
  // result.
  bool is_described() const {
    return model_.context().state.is_describing() && !is_speculating() &&
           recorder_.control().shows_newest_step();
  }
  void note_unused_result() { failures_.notes().of(last_read()).result_unused = true; }
  // Straight after an atomic operation that wrote.
  completed_write last_write();
  // Whether it has made a plain access since its last operation, for a front end that keeps those
  // to itself. The order of seq_cst operations depends on that.
  void set_after_plain_access(bool made) { scheduler_.current().after_plain_access = made; }

  // For a thread that is not replaying: the latest value of a word that stands for such an object.
  std::uint64_t latest_value(const void* address, value_kind object);

  // Of any thread. The stack pointer is that of one which is not running.
  std::span<std::byte> stack_of(int thread) const {
    return scheduler_.thread(thread).fiber.stack();
  }
  std::uintptr_t stack_pointer_of(int thread) const {
    return scheduler_.thread(thread).fiber.stack_pointer();
  }
  // Whether an atomic operation of this execution has read or written such a value.
  bool has_used_value(
      const std::function<bool(std::uint64_t value, value_type type)>& wanted) const;

  // What lies ahead of the current thread. A step that is being replayed was checked when it was
  // new.
  bool is_replaying() const { return me().next != nullptr; }
  // Such a loop is known by its site, so its reads need their places even when they are replayed.
  bool has_endless_loops() const { return endless_.any(); }
  bool replays_next(operation op) const {
    return is_replaying() && me().next->op == op && me().next->prev == me().last;
  }
  bool replays_to_its_end() const {
    return is_replaying() && me().events->back()->kind == event_kind::finish;
  }
  // A schedule that is being followed has more steps for it.
  bool must_go_on() const {
    return scheduler_.order() != nullptr && scheduler_.order()->has_steps_for(me().number);
  }

 private:
  const model_thread& me() const { return scheduler_.current(); }
  atomic_outcome operate_slowly(const atomic_op& op);
  std::uint32_t decide(operation op, choice_payload choice, place where);
  cited_access cite(const access_report& access) const;
  std::optional<atomic_outcome> shorten_endless_loop(const atomic_op& op);
  event& last_read() const;
  bool may_leave_out_last_read() const;

  model_run& model_;
  graph graph_;
  scheduler scheduler_{graph_};
  std::unique_ptr<axioms> axioms_;
  exploration_tree tree_;
  failure_log failures_;
  recorder recorder_;
  thread_table threads_;
  endless_loops endless_{model_.context()};
  overwritten_stores overwritten_{model_.context()};
  memory_reader* memory_ = nullptr;
};

// Most operations of most runs are replayed, with nothing to wait for.
inline atomic_outcome execution::operate(const atomic_op& op) {
  event* const step = me().next;
  if (step == nullptr || step->fast_op != operation_of(op.kind) ||
      step->access.address != op.address || step->access.operand != op.operand ||
      step->access.expected != op.expected || step->prev != me().last ||
      !scheduler_.is_ready(*step)) {
    return operate_slowly(op);
  }
  scheduler_.take(*step);
  return {step->value, step->rmw};
}

inline std::uint64_t execution::operate(const plain_op& op) {
  const event* step = recorder_.replay(operation_of(op.kind), op.address, op.where);
  if (step == nullptr) return recorder_.add_plain(op).value;
  if (step->kind == event_kind::write && step->value != op.value &&
      op.type.kind != value_kind::opaque) [[unlikely]] {
    failures_.diverged(op.where);
  }
  return step->value;
}

// Writes do not run in coherence order.
inline completed_write execution::last_write() {
  const event& write = *me().last;
  location& loc = *write.loc;
  const bool is_latest =
      !scheduler_.is_of_this_run(loc.latest_run_at) || loc.latest_run->co_index < write.co_index;
  if (is_latest) {
    loc.latest_run = &write;
    loc.latest_run_at = write.ran;
  }
  return {write.value, !write.rmw || write.value != write.prev->value, is_latest};
}

}  // namespace fencepost::detail::exact
