#include "exact/explorer.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/races.hpp"
#include "exact/counterexample.hpp"
#include "search/replay.hpp"

namespace fencepost::detail::exact {

result explorer::search() {
  found_.memory_model = memory_model_of(context_.model, context_.search);
  if (context_.search.schedule) context_.state.start_describing();
  conclusion reached = make_strategy(parts_.tree, context_.search)->search(*this);
  found_.verdict = reached.verdict;
  found_.failed_part = reached.part;
  found_.message = std::move(reached.message);
  if (reached.verdict == verdict::failed) found_.failure = describe_last_failure();
  if (reached.verdict == verdict::incomplete && found_.message.empty()) {
    found_.message = timed_out_ ? search_budget::reason : parts_.failures.reason_given_up();
  }
  found_.threads = parts_.threads.most_running();
  for (const auto& [read, write] : parts_.recorder.load_buffering()) {
    found_.load_buffering_races.insert({read->key.name, write->key.name});
  }
  if (context_.search.survey) survey_.write_to(found_, context_.sites);
  return std::move(found_);
}

run_end explorer::run(strategy& chooser) {
  context_.begin_run();
  parts_.recorder.begin_run(chooser);
  parts_.threads.begin_run();
  active = &model_;
  const run_end end = parts_.scheduler.run(chooser.order());
  active = nullptr;
  if (const std::optional<int> lost = parts_.scheduler.lost_thread()) [[unlikely]] {
    parts_.failures.note_nondeterminism(*lost);
  }
  return end;
}

// Later runs replay only what they keep, which may leave a thread's steps never compared.
run_end explorer::run_first(strategy& chooser) {
  const auto ran_to_its_end = [](run_end end) {
    return end == run_end::complete || end == run_end::blocked;
  };
  run_end end = run(chooser);
  if (!ran_to_its_end(end)) return end;
  const std::size_t size = parts_.events.size();
  const std::string first_outcome = context_.state.outcome();
  end = run(chooser);
  if (!ran_to_its_end(end)) return end;
  if (parts_.events.size() != size || context_.state.outcome() != first_outcome) {
    parts_.failures.note_nondeterminism(0);
    return run_end::failed;
  }
  if (end == run_end::complete) note_blindness();
  return end;
}

// A model of std::atomic code that is linked with the seam's checker would otherwise just pass.
void explorer::note_blindness() {
  if (model_.checks_all_memory() || parts_.threads.most_running() < 2) return;
  for (const event& step : parts_.events) {
    if (step.loc != nullptr) return;
  }
  found_.notes.insert(
      "an execution used no fencepost::atomic, cell or mutex, so nothing was checked between its "
      "threads; to check std::atomic and plain memory, link fencepost::instrumented_main");
}

run_end explorer::diagnose_blocked() {
  if (!waits_for_ever(parts_.events, parts_.scheduler.waits())) return run_end::blocked;
  parts_.failures.note_endless_wait();
  return run_end::failed;
}

run_end explorer::count(run_end end) {
  if (end == run_end::complete) {
    context_.count_execution(found_);
    if (context_.search.survey) survey_.add_execution(parts_.events, found_.executions);
    return end;
  }
  if (end == run_end::blocked && diagnose_blocked() == run_end::failed) return run_end::failed;
  ++found_.blocked;
  if (context_.search.survey) survey::add_blocked(parts_.events);
  return end;
}

bool explorer::finds_race(std::span<event* const> changed) {
  return std::any_of(changed.begin(), changed.end(), [&](const event* access) {
    const event* other = find_conflict(*access);
    if (other == nullptr) return false;
    parts_.failures.note_conflict(*access, other);
    parts_.scheduler.pretend_to_run();
    return true;
  });
}

bool explorer::out_of_time() {
  timed_out_ = context_.budget.is_spent();
  return timed_out_;
}

void explorer::report_progress(double fraction) { context_.budget.report_progress(fraction); }

// Runs the failed execution once more, slowly, to learn labels and callers. That also proves its
// schedule: what is reported is what a replay will show.
[[gnu::cold, gnu::noinline]] failure explorer::describe_last_failure() {
  const finding& found = parts_.failures.last();
  if (found.repeatable && !context_.state.is_describing()) {
    context_.state.start_describing();
    replay_search again(parts_.tree,
                        encode(schedule_of(parts_.scheduler.steps_in_order(), found.thread)));
    if (again.run_once(*this) != run_end::failed) parts_.failures.note_nondeterminism(0);
  }
  return describe_failure(found, {parts_.scheduler.steps_in_order(), parts_.events.thread_count(),
                                  context_.state.labels(), parts_.recorder.callers()});
}

}  // namespace fencepost::detail::exact
