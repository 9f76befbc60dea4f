// The three classes from which Relacy makes a simulation: a test suite, a scheduler and a context.
// Only simulator.cpp includes this.
#pragma once

#include <algorithm>

#include "relacy/library.hpp"
#include "relacy/simulator.hpp"

namespace fencepost::detail::relacy {

// Relacy builds its suite and its scheduler itself, and passes them nothing of ours.
inline simulated_program* running_program = nullptr;

template <int Threads>
struct suite : rl::test_suite<suite<Threads>, Threads> {
  void thread(unsigned number) { running_program->run_thread(static_cast<int>(number)); }
};

// Relacy's tree search, with or without a bound on preemptions. The program keeps the tree, so that
// it can drop an execution, replay one, and notice a model that does not repeat itself.
template <int Threads>
class scheduler
    : public rl::tree_search_scheduler<scheduler<Threads>,
                                       rl::tree_search_scheduler_thread_info<Threads>, Threads> {
  using thread_state = rl::tree_search_scheduler_thread_info<Threads>;
  using search = rl::tree_search_scheduler<scheduler, thread_state, Threads>;

 public:
  using search::search;

  rl::thread_id_t iteration_begin(rl::iteration_t iteration) {
    this->running_threads.clear();  // Relacy expects every thread of the last run to have ended
    return search::iteration_begin(iteration);
  }
  rl::thread_id_t iteration_begin_impl() {
    preemptions_ = 0;
    for (int thread = Threads - 1; thread > 0; --thread) this->block_thread(thread, false);
    return 0;
  }
  rl::thread_id_t schedule_impl(rl::unpark_reason& reason, unsigned /*yield*/) {
    // Relacy takes blocking for a yield: the thread then may not run until all the others have, and
    // no longer sees stale values. Both would lose executions.
    rl::ctx().threadx_->last_yield_ = 0;
    // Trying the current thread first makes an endless loop reach the step limit at once, and keeps
    // needless switches out of counterexamples.
    auto& runnable = this->running_threads;
    const auto current = std::find(runnable.begin(), runnable.end(), this->thread_->index_);
    if (current != runnable.end()) std::iter_swap(runnable.begin(), current);
    return search::schedule_impl(reason, 0);
  }
  unsigned rand_impl(unsigned count, rl::sched_type) { return running_program->decide(count); }
  bool can_switch(thread_state&) const { return preemptions_ < this->params_.context_bound; }
  void on_switch(thread_state& from) {
    if (from.state_ == rl::thread_state_running) ++preemptions_;
  }
  double iteration_count_approx() const { return 1; }

 private:
  unsigned preemptions_ = 0;
};

template <int Threads>
class context final : public rl::context_impl<suite<Threads>, scheduler<Threads>> {
  using relacy_context = rl::context_impl<suite<Threads>, scheduler<Threads>>;

 public:
  using relacy_context::relacy_context;

  // The program asks for each scheduling point itself, so that it can look at a location after the
  // other threads have run and before the operation does.
  void sched() override {}
  void preempt() { relacy_context::sched(); }

  void fail_test(const char* reason, rl::test_result_e kind, rl::debug_info_param) override {
    if (kind == rl::test_result_deadlock) running_program->stuck();
    running_program->relacy_failed(*reason != '\0' ? reason : rl::test_result_str(kind));
  }
};

// While this protected member is set, Relacy's operator new is plain malloc.
struct allocation_switch : rl::context {
  static constexpr int rl::context::*disabled = &allocation_switch::disable_alloc_;
};

}  // namespace fencepost::detail::relacy
