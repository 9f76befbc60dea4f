#include <algorithm>
#include <bit>
#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "relacy/report.hpp"
#include "relacy/run.hpp"
#include "runtime/failure_notice.hpp"
#include "runtime/large_stack.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {

std::unique_ptr<model_run> make_relacy_run(const search_request& request) {
  return std::make_unique<relacy::relacy_run>(request);
}

namespace relacy {
namespace {

constexpr std::uint64_t runs_per_progress_report = 4096;
constexpr std::string_view stale_schedule = "the schedule no longer fits the model";

std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  return (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
}

}  // namespace

result relacy_run::search() {
  found_.verdict = verdict::incomplete;
  use_simulator(few_threads);
  if (context().search.schedule) {
    replay(*context().search.schedule);
  } else {
    search_tree();
  }
  simulator_.reset();
  return std::move(found_);
}

void relacy_run::use_simulator(int threads) {
  simulator_.reset();
  simulator_ = make_simulator(
      threads, {*this, fibers_, context().model.stack_size, context().model.relacy_preemptions});
}

void relacy_run::search_tree() {
  for (;;) {
    const ending how = execute();
    if (how == ending::given_up) return;
    if (how == ending::failed) {
      found_.failure = failure_in_full();
      found_.verdict = verdict::failed;
      found_.message.clear();
      return;
    }
    if (how == ending::complete) context().count_execution(found_);
    if (how == ending::dropped) ++found_.blocked;
    if (!tree_.advance()) break;
    if (context().budget.is_spent()) {
      found_.message = search_budget::reason;
      return;
    }
    if (run_ % runs_per_progress_report == 0) context().budget.report_progress(tree_.fraction());
  }
  found_.verdict = context().model.relacy_preemptions ? verdict::bounded : verdict::exhausted;
}

// One execution proves nothing, so a replay that does not fail is incomplete.
void relacy_run::replay(const std::string& bytes) {
  plan_ = decode_schedule(bytes);
  if (!plan_) {
    found_.message = "the schedule is damaged, or was not made by this version's relacy engine";
    return;
  }
  context().state.start_describing();
  const ending how = execute();
  if (how == ending::given_up) return;
  if (steps_followed_ < plan_->steps.size()) {
    found_.message =
        fmt::format("{}: step {} was {}, but the execution now ends before it", stale_schedule,
                    steps_followed_ + 1, describe_shape(plan_->steps[steps_followed_]));
  } else if (how == ending::failed) {
    found_.verdict = verdict::failed;
    found_.failure = last_failure();
  } else {
    found_.message = fmt::format("{}: the execution no longer fails", stale_schedule);
  }
}

relacy_run::ending relacy_run::execute() {
  if (execute_once() != ending::needs_more_threads) return ending_;
  // Unused threads add no decisions, so the tree stays as it is.
  use_simulator(thread_numbers);
  return execute_once();
}

relacy_run::ending relacy_run::execute_once() {
  context().begin_run();
  ++run_;
  tree_.rewind();
  std::fill_n(threads_.begin(), simulator_->threads(), thread_state{});
  used_.clear();
  events_.clear();
  notes_.clear();
  failure_note_ = {};
  history_ = choices_followed_ = steps_followed_ = 0;
  discarded_ = false;
  simulator_->run();
  return ending_;
}

// Labels and whole-stack look-ups are too slow for a search, so the execution is run once more. If
// it goes another way, the first run is reported as it is.
failure relacy_run::failure_in_full() {
  give_notice_of(failure_.kind);
  failure first = last_failure();
  context().state.start_describing();
  if (execute() != ending::failed) return first;
  failure second = last_failure();
  return second.kind == first.kind && second.schedule == first.schedule ? second : first;
}

failure relacy_run::last_failure() {
  failure found = failure_;
  on_large_stack([&] { explain(found, events_, notes_, failure_note_, context().state); });
  schedule taken{plan_ ? plan_->choices : tree_.taken(), {}};
  for (const event& step : events_) {
    if (!is_lifetime(step.kind)) taken.steps.push_back(shape_of(step));
  }
  found.schedule = encode(taken);
  return found;
}

void relacy_run::run_thread(int thread) {
  if (thread != 0) {
    for (;;) run_child(thread);
  }
  self().doing = activity::running;
  active = this;
  model_memory::enter(model_memory::arena_of(0));
  run_body();
  model_memory::enter(nullptr);
  if (!tree_.caught_up()) not_repeated();
  end(ending::complete);
}

unsigned relacy_run::decide(unsigned count) {
  if (count == 1) return 0;
  if (!plan_) {
    if (const std::optional<unsigned> taken = tree_.decide(count, history_)) return *taken;
    not_repeated();
  }
  if (choices_followed_ == plan_->choices.size() || plan_->choices[choices_followed_] >= count) {
    give_up(fmt::format(
        "{}: after step {} the execution {}", stale_schedule, steps_followed_,
        steps_followed_ == plan_->steps.size() ? "no longer fails" : "has other alternatives"));
  }
  return plan_->choices[choices_followed_++];
}

void relacy_run::end(ending how) {
  if (how == ending::dropped && !tree_.caught_up()) not_repeated();
  ending_ = how;
  active = nullptr;
  model_memory::enter(nullptr);
  fibers_.switch_to(fiber_set::outside);
  std::abort();
}

void relacy_run::fail(failure_kind kind, std::string_view summary, place where) {
  active = nullptr;
  model_memory::enter(nullptr);
  failure_.kind = kind;
  failure_.summary = summary;
  // A leak names its allocation and a crash its instruction, not a call that is under way.
  const bool here = kind != failure_kind::leak && kind != failure_kind::crash;
  failure_.place = here ? locate(where) : describe(where);
  failure_.thread = current_thread();
  if (!failure_.place.file.empty()) {
    failure_note_ = context().state.note(current_thread(), occasion::failure);
  }
  end(ending::failed);
}

void relacy_run::give_up(std::string_view reason) {
  model_memory::enter(nullptr);
  found_.message = reason;
  end(ending::given_up);
}

void relacy_run::not_repeated() {
  fail(failure_kind::misuse,
       "the model is not deterministic: it did something else after reading the same values",
       events_.empty() ? nowhere : events_.back().where);
}

void relacy_run::relacy_failed(const char* reason) {
  give_up(fmt::format("Relacy stopped: {}", reason));
}

// The other threads go on: one of them may yet fail on what this one has done.
void relacy_run::discard() {
  model_memory::enter(nullptr);
  discarded_ = true;
  simulator_->park();
}

void relacy_run::stuck() {
  if (discarded_) end(ending::dropped);
  const thread_state* blamed = nullptr;
  for (int thread = simulator_->threads() - 1; thread >= 0; --thread) {
    const thread_state& each = threads_[thread];
    if (each.doing != activity::waiting && each.doing != activity::spinning) continue;
    if (each.blocked_at >= 0) events_[each.blocked_at].culprit = true;
    if (blamed == nullptr || each.doing >= blamed->doing) blamed = &each;
  }
  if (blamed == nullptr) relacy_failed("no thread can run, and none is waiting");
  const bool spins = blamed->doing == activity::spinning;
  failure_.kind = spins ? failure_kind::livelock : failure_kind::deadlock;
  failure_.summary = spins ? "a spin_until can never end" : "every thread is waiting for another";
  failure_.place = spins ? describe(blamed->blocked_in) : source_place{};
  failure_.thread = static_cast<int>(blamed - threads_.data());
  end(ending::failed);
}

event& relacy_run::record(const event& step) {
  if (is_describing()) {
    notes_.push_back(context().state.note(
        current_thread(), step.kind == step_kind::spawn ? occasion::spawn : occasion::step,
        step.address, step.written));
  }
  event& added = events_.emplace_back(step);
  added.thread = current_thread();
  added.time = simulator_->seen(added.thread);
  history_ = mixed(history_, reinterpret_cast<std::uintptr_t>(added.address) << 12 |
                                 added.thread << 6 | static_cast<unsigned>(added.kind));
  if (added.type.kind != value_kind::opaque) history_ = mixed(history_, added.written);
  if (!is_lifetime(added.kind)) count_step(added);
  return added;
}

void relacy_run::count_step(const event& step) {
  if (plan_) follow_plan(step);
  if (++self().steps <= context().model.max_steps) return;
  give_up(fmt::format(
      "thread {} took more than {} steps, the last at {}: write a spin loop with spin_until, or "
      "raise .max_steps",
      step.thread, context().model.max_steps, to_string(describe(step.where))));
}

void relacy_run::follow_plan(const event& step) {
  const bool beyond_end = steps_followed_ == plan_->steps.size();
  if (!beyond_end && plan_->steps[steps_followed_] == shape_of(step)) {
    ++steps_followed_;
    return;
  }
  give_up(fmt::format("{}: step {} was {}, and is now {} at {}", stale_schedule,
                      steps_followed_ + 1,
                      beyond_end ? "the failure" : describe_shape(plan_->steps[steps_followed_]),
                      describe_shape(shape_of(step)), to_string(locate(step.where))));
}

// Without optimisation, a code address may lie in std::lock_guard or in a destructor.
source_place relacy_run::locate(place where) const {
  if (is_describing() && where.file == nullptr && where.line != 0) {
    source_place caller = describe_caller();
    if (!caller.file.empty()) return caller;
  }
  return describe(where);
}

}  // namespace relacy
}  // namespace fencepost::detail
