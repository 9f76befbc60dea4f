// Turns operations that the graph does not yet hold into events.
#pragma once

#include "analysis/load_buffering.hpp"
#include "exact/failures.hpp"
#include "exact/front_end.hpp"
#include "exact/scheduler.hpp"
#include "runtime/search_context.hpp"

namespace fencepost::detail::exact {

class recorder {
 public:
  recorder(search_context& context, const front_end_traits& front_end, exploration_tree& tree,
           scheduler& threads, failure_log& failures);

  void read_objects_with(memory_reader& memory) { memory_ = &memory; }
  // With a script, new events go where that says, and not into the tree.
  void begin_run(run_control& control, script* followed) {
    control_ = &control;
    script_ = followed;
    is_first_of_run_ = true;
    is_described_ = context_.state.is_describing();
  }

  run_control& control() const { return *control_; }

  // The current thread's next event, once it has taken that step, or null if it has no more there.
  event* replay(operation op, place where);
  event* replay(operation op, const void* address, place where);

  // Each waits for the thread's turn, adds its event, and takes that step.
  event& add_atomic(const atomic_op& op);
  event& add_plain(const plain_op& op);
  event& add_internal_read(const internal_op& op, place where);
  event& add_internal_write(const internal_op& op, place where);
  event& add_transition(const transition_op& op, place where);
  void add_notify(const internal_op& op, value_type type, place where);
  void add_fence(const order_ref& order);
  event& add_choice(operation op, choice_payload choice, place where);

  // For other events: append(), fill it in and commit(), all inside an ordinary_heap.
  event& append(operation op, event_kind kind, place where, const site* at = nullptr);
  void commit(event& added);
  void look_for_leaders() { has_leaders_ = true; }

  const site_pairs& load_buffering() const { return load_buffering_; }
  bool has_seen_overtaking() const { return has_seen_overtaking_; }

 private:
  void wait_for_turn(script::announcement next);
  bool may_park() const;
  template <class Test>
  void park_while(const void* address, value_type type, bool hurries, Test would_wait);
  void park_while_blocked(const access_payload& read);
  update_rule allowed_here(update_rule updates) const;
  void place_read(event& read, spin_test* spins = nullptr);
  void place_write(event& write);
  void note_possible_cycles(event& access);
  void check_limits(operation op, place where);
  void look_for_endless_loop(bool needs_old_values);
  [[noreturn]] void exceed_limit(bool by_steps, place where);
  event& append_after_last(operation op, event_kind kind, location* loc, place where);
  event& append_access(operation op, event_kind kind, atomicity how, const void* address,
                       value_type type, place where, const site* at = nullptr,
                       std::uint64_t operand = 0);
  void commit_access(event& added);
  event& commit_read(event& added);
  void note_step(const event& step);
  location& locate(const void* address, value_type type);
  site& use_site(const order_ref& order, access_kind access, bool cas_failure = false);

  search_context& context_;
  const front_end_traits front_end_;
  const std::size_t max_steps_;
  exploration_tree& tree_;
  scheduler& scheduler_;
  failure_log& failures_;
  memory_reader* memory_ = nullptr;
  run_control* control_ = nullptr;
  script* script_ = nullptr;
  const bool warns_of_cycles_;
  const bool skips_idle_reads_;
  bool has_seen_overtaking_ = false;
  bool has_leaders_ = false;
  bool is_first_of_run_ = false;
  site_pairs load_buffering_;
  bool is_described_ = false;
};

inline event* recorder::replay(operation op, place where) {
  const model_thread& me = scheduler_.current();
  event* const step = me.next;
  if (step == nullptr) return nullptr;
  if (step->op != op || step->prev != me.last) [[unlikely]] {
    failures_.diverged(where);
  }
  if (!scheduler_.is_ready(*step)) scheduler_.yield();
  if (is_described_) [[unlikely]] {
    note_step(*step);
  }
  scheduler_.take(*step);
  return step;
}

inline event* recorder::replay(operation op, const void* address, place where) {
  const model_thread& me = scheduler_.current();
  event* const step = me.next;
  if (step == nullptr) return nullptr;
  if (step->op != op || step->access.address != address || step->prev != me.last) [[unlikely]] {
    failures_.diverged(where);
  }
  if (!scheduler_.is_ready(*step)) scheduler_.yield();
  if (is_described_) [[unlikely]] {
    note_step(*step);
  }
  scheduler_.take(*step);
  return step;
}

}  // namespace fencepost::detail::exact
