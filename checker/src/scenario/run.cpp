// One execution of a scenario: makes the calls, orders them by happens-before, and judges them.
#include <fmt/format.h>

#include <stdexcept>

#include "runtime/model_run.hpp"
#include "scenario/linearization.hpp"
#include "scenario/specification.hpp"
#include "scenario/text.hpp"

namespace fencepost {
namespace {

using detail::planned_call;

struct call_interval {
  moment start{};
  moment end{};
};

// A call that took no step leaves nothing by which another thread could come after it. Its end
// would count as before every moment that its thread's earlier steps are before, and two such calls
// could each come before the other.
bool ends_before(const call_interval& first, const call_interval& second) {
  const int thread = first.end.thread;
  return first.end.steps[thread] != first.start.steps[thread] &&
         first.end.happens_before(second.start);
}

class scenario_execution {
 public:
  scenario_execution(const any_specification& spec, const scenario& calls,
                     std::vector<planned_call> planned)
      : spec_(spec),
        calls_(calls),
        planned_(std::move(planned)),
        finished_(planned_.size()),
        intervals_(planned_.size()),
        subject_(spec.make_subject(calls)) {}

  void run() {
    const std::size_t teardown = planned_.size() - calls_.teardown.size();
    for (std::size_t id = 0; id < calls_.setup.size(); ++id) make(planned_[id]);
    parallel_n(
        static_cast<int>(calls_.threads.size()),
        [&](int index) {
          for (const planned_call& each : planned_) {
            if (each.by.thread == index + 1) make(each);
          }
        },
        spec_.where);
    for (std::size_t id = teardown; id < planned_.size(); ++id) make(planned_[id]);
    for (const scenario_operation& state : spec_.final_states) {
      final_states_.push_back(
          state.on_subject(subject_.get(), {0, static_cast<int>(planned_.size())}, nullptr));
    }
    order_calls();
    compare_with_reference();
    for (const auto& [claim, holds] : spec_.invariants) {
      if (!holds(subject_.get(), finished_)) reject("an invariant is broken: " + claim);
    }
  }

 private:
  void make(const planned_call& next) {
    call_interval& interval = intervals_[next.by.id];
    interval.start = moment::now();
    finished_[next.by.id] = {
        next.made, next.by,
        next.operation->on_subject(subject_.get(), next.by, next.made->arguments.data())};
    interval.end = moment::now();
  }

  // Ids rise through the setup, along each thread and through the teardown.
  bool precedes(caller first, caller second) const {
    if (first.thread == second.thread || first.thread == 0 || second.thread == 0) {
      return first.id < second.id;
    }
    return ends_before(intervals_[first.id], intervals_[second.id]);
  }

  void order_calls() {
    for (finished_call& second : finished_) {
      for (const finished_call& first : finished_) {
        if (precedes(first.by, second.by)) second.after |= std::uint64_t{1} << first.by.id;
      }
    }
    // The transitive closure, which adds only calls that took no step.
    for (const finished_call& middle : finished_) {
      for (finished_call& last : finished_) {
        if (middle.happens_before(last)) last.after |= middle.after;
      }
    }
  }

  void compare_with_reference() const {
    auto answer = detail::linearization::none;
    outside_model([&] {
      answer = detail::linearize(spec_, planned_, finished_, final_states_,
                                 spec_.make_reference(calls_));
    });
    if (answer == detail::linearization::none) {
      reject("no order of the calls gives these results on the reference");
    }
    if (answer == detail::linearization::too_many_orders) {
      detail::running_model()->give_up(
          fmt::format("no order of the calls was found in {} calls of the reference; use fewer "
                      "parallel calls",
                      detail::max_reference_calls));
    }
  }

  void reject(const std::string& reason) const {
    check(false, reason + detail::describe_history(spec_, finished_, final_states_), spec_.where);
  }

  const any_specification& spec_;
  const scenario& calls_;
  const std::vector<planned_call> planned_;
  history finished_;
  std::vector<call_interval> intervals_;
  std::vector<call_result> final_states_;
  const std::shared_ptr<void> subject_;
};

}  // namespace

void run_scenario(const any_specification& spec, const scenario& calls) {
  detail::model_run* const run = detail::running_model();
  if (run == nullptr) throw std::logic_error("fencepost::run_scenario was called outside a model");
  std::vector<planned_call> planned;
  try {
    planned = detail::plan(spec, calls);
  } catch (const std::invalid_argument& error) {
    run->fail(failure_kind::misuse, error.what(), spec.where);
  }
  scenario_execution(spec, calls, std::move(planned)).run();
}

}  // namespace fencepost
