#include "exact/explorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "analysis/races.hpp"
#include "exact/counterexample.hpp"
#include "exact/last_steps.hpp"
#include "platform/coarse_time.hpp"
#include "runtime/arena.hpp"
#include "runtime/facts.hpp"
#include "runtime/failure_notice.hpp"
#include "runtime/symbols.hpp"
#include "runtime/verdicts.hpp"
#include "search/replay.hpp"
#include "search/samples/repetition.hpp"

namespace fencepost::detail::exact {
namespace {

// "update at queue.cpp:12". report/coverage.cpp has advice for each first word.
std::string name_branching(operation op, const source_place& place) {
  const char* kind = "call";
  if (op <= operation::wait) kind = "load";
  if (op == operation::store) kind = "store";
  if (op >= operation::exchange && op <= operation::weak_cas) kind = "update";
  if (op >= operation::lock && op <= operation::unlock) kind = "lock";
  if (op == operation::choice || op == operation::timeout) kind = "choice";
  if (op == operation::spurious_wake || op == operation::reuse || op == operation::held_up)
    kind = "spurious event";
  return place.file.empty() ? kind : kind + (" at " + to_string(place));
}

std::set<std::string> facts_for_token(std::set<std::string> facts) {
  std::erase_if(facts, only_guides_search);
  return facts;
}

}  // namespace

result explorer::search() {
  withdraw_notice();
  found_.memory_model = context_.memory_model;
  if (context_.search.schedule) context_.state.start_describing();
  const std::unique_ptr<strategy> chosen =
      make_strategy(parts_.tree, context_.search, context_.memory_model);
  conclusion reached = chosen->search(*this);
  // How far the search had got would depend on how many processes share it.
  const bool is_uncounted = reached.sample && reached.sample->is_interleaved;
  if (is_uncounted) {
    found_ = {.notes = {"a sample found this failure, so no executions are counted"},
              .memory_model = context_.memory_model,
              .samples = found_.samples};
  }
  found_.verdict = reached.verdict;
  found_.failed_part = reached.part;
  found_.message = std::move(reached.message);
  add_loops_and_branchings();
  if (reached.sample && std::ranges::any_of(context_.search.facts, shortens_loops))
    reached.sample->can_be_listed = false;
  if (reached.verdict == verdict::failed) found_.failure = describe_last_failure(reached.sample);
  use(parts_.events);
  found_.facts = context_.search.facts;
  found_.notes.merge(context_.notes);
  if (reached.verdict != verdict::failed && !context_.new_facts.empty() &&
      !context_.search.schedule) {
    found_.facts.merge(context_.new_facts);
    found_.must_restart = true;
    found_.verdict = verdict::incomplete;
    found_.message = "the search has to start again, with what it has found out about the program";
  }
  if (reached.verdict == verdict::incomplete && found_.message.empty()) {
    found_.message = timed_out_ ? search_budget::reason : parts_.failures.reason_given_up();
  }
  if (guard_ && guard_->has_timed_out()) {
    found_.notes.insert(
        "on a value that was only tried, a thread ran for too long; its later writes were taken to "
        "depend on that value");
  }
  found_.threads = parts_.threads.most_running();
  if (!model_.checks_all_memory() && !has_seen_seam_use_ && found_.threads > 1 &&
      found_.executions != 0 && !found_.failure) {
    found_.notes.emplace(nothing_was_checked);
  }
  for (const auto& [read, write] : parts_.recorder.load_buffering()) {
    if (!is_uncounted) found_.load_buffering_races.insert({read->key.name, write->key.name});
  }
  if (context_.search.survey) survey_.write_to(found_, context_.sites);
  return std::move(found_);
}

void explorer::add_loops_and_branchings() {
  found_.bounded_loops = context_.bounded_loops;
  if (found_.verdict == verdict::exhausted && !stuck_loop_.empty()) {
    found_.verdict = verdict::incomplete;
    found_.message = "no write ends the loop at " + stuck_loop_ +
                     ". It changes something in each turn, so it may be a livelock, or need more "
                     "than .max_steps to end by itself";
  }
  if (found_.verdict != verdict::incomplete || !timed_out_) return;
  for (const auto& [key, count] : parts_.tree.branchings()) {
    const auto& [file, line, op] = key;
    found_.branchings[name_branching(op, describe({file, line}))] += count;
  }
}

run_end explorer::run(run_control& control) { return run_timed(control, nullptr); }

run_end explorer::run_sample(script& followed) { return run_timed(followed, &followed); }

inline run_end explorer::run_timed(run_control& control, script* followed) {
  const std::chrono::nanoseconds start = platform::coarse_time();
  const run_end end = run_model(control, followed, errors::reported);
  longest_run_ = std::max(longest_run_, std::optional(platform::coarse_time() - start));
  return end;
}

run_end explorer::run_script(script& followed, errors treated) {
  using namespace std::chrono_literals;
  if (!guard_) guard_.emplace(model_, parts_.failures);
  // Far longer than any real run, so that only a value which was tried can use it up.
  guard_->begin_run(100ms + 20 * longest_run_.value_or(1s));
  if (treated == errors::ignored) symmetry_.note_search_for_cycle();
  // On a guessed pointer, free() could damage the checker's own heap.
  const bool kept = std::exchange(model_memory::keeps_outside_blocks, true);
  graph& searched = events();
  use(followed.built());
  const run_end end = run_model(followed, &followed, treated);
  use(searched);
  followed.note_faults(guard_->faulted());
  model_memory::keeps_outside_blocks = kept;
  const bool failed = parts_.failures.has_deferred();
  parts_.failures.begin_run(errors::reported);
  return failed ? run_end::failed : end;
}

inline run_end explorer::run_model(run_control& control, script* followed, errors treated) {
  context_.begin_run();
  parts_.failures.begin_run(treated);
  parts_.recorder.begin_run(control, followed);
  parts_.threads.begin_run();
  active = &model_;
  const run_end end = parts_.scheduler.run(control.order());
  active = nullptr;
  if (const std::optional<int> lost = parts_.scheduler.lost_thread()) [[unlikely]] {
    parts_.failures.note_nondeterminism(*lost);
  }
  return end;
}

// Later runs replay only what they keep, which may leave a thread's steps never compared.
run_end explorer::run_first(run_control& control) {
  const auto ran_to_its_end = [](run_end end) {
    return end == run_end::complete || end == run_end::blocked;
  };
  run_end end = run(control);
  if (!ran_to_its_end(end)) return end;
  const std::size_t size = events().size();
  const std::string first_outcome = context_.state.outcome();
  symmetry_.guess(*this);
  end = run(control);
  if (!ran_to_its_end(end)) return end;
  if (events().size() != size || context_.state.outcome() != first_outcome) {
    return fail_as_nondeterministic();
  }
  return end;
}

// Where only cells are checked, a model whose threads share anything else would just pass.
void explorer::look_for_seam_use() {
  for (const event& step : events()) {
    if (step.thread != 0 && (step.loc != nullptr || step.kind == event_kind::fence)) {
      has_seen_seam_use_ = true;
      return;
    }
  }
}

run_end explorer::diagnose_blocked() {
  if (!waits_for_ever(events(), parts_.scheduler.waits())) return run_end::blocked;
  for (const int thread : each_thread(parts_.scheduler.blocked())) {
    const thread_wait& wait = parts_.scheduler.waits()[thread];
    if (!wait.counts_turns) continue;
    stuck_loop_ = to_string(describe(wait.where));
    return run_end::blocked;
  }
  parts_.failures.note_endless_wait();
  return run_end::failed;
}

inline bool explorer::has_ended_as_a_process(run_end end) const {
  return end == run_end::blocked && context_.state.has_exited() &&
         waits_for_ever(events(), parts_.scheduler.waits());
}

run_end explorer::count_interleaved(run_end end) {
  ++found_.samples;
  if (has_ended_as_a_process(end)) return run_end::complete;
  if (end == run_end::blocked) end = diagnose_blocked();
  const failure_kind kind = parts_.failures.last().kind;
  const bool is_wanted = context_.model.expect.kind.value_or(kind) == kind;
  return end == run_end::failed && !is_wanted ? run_end::abandoned : end;
}

run_end explorer::count(run_end end) {
  parts_.overwritten.check(events());
  if (has_ended_as_a_process(end)) {
    context_.note("some threads were still waiting when the program ended");
    end = run_end::complete;
  }
  if (end == run_end::complete) {
    context_.count_execution(found_);
    if (!has_seen_seam_use_) look_for_seam_use();
    if (context_.search.survey && !events().has_forgotten())
      survey_.add_execution(events(), found_.executions, of_core_);
    if (of_core_ != nullptr) {
      ++of_core_->executions;
      ++of_core_->outcomes[context_.state.outcome()];
    }
    if (parts_.endless.any()) parts_.endless.look_for_ends(parts_.scheduler.run_number(), context_);
    symmetry_.check(*this);
    return end;
  }
  if (end == run_end::blocked && diagnose_blocked() == run_end::failed) return run_end::failed;
  ++found_.blocked;
  if (of_core_ != nullptr) ++of_core_->blocked;
  if (context_.search.survey) survey::add_blocked(events());
  if (end != run_end::abandoned) symmetry_.check(*this);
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

run_end explorer::fail_as_nondeterministic() {
  parts_.failures.note_nondeterminism(0);
  return run_end::failed;
}

void explorer::begin_core(std::uint64_t identity) {
  const std::optional<search_share>& share = context_.search.share;
  if (share && share->counts_each_core) of_core_ = &found_.cores[identity];
}

bool explorer::out_of_time() {
  if (has_given_notice()) return false;
  timed_out_ = context_.budget.is_spent();
  return timed_out_ || !context_.new_facts.empty();
}

// To whoever watches the search, a long run then looks like many, and not like one that has hung.
bool explorer::may_go_on() {
  context_.budget.count_run();
  return context_.state.is_describing() || !context_.budget.is_spent();
}

void explorer::report_progress(double fraction) { context_.budget.report_progress(fraction); }

schedule explorer::schedule_of_last_run(const cycle_explanation& cycles) const {
  schedule plan{.memory_model = context_.memory_model,
                .core = cycles.core,
                .facts = facts_for_token(context_.search.facts),
                .failed_thread = parts_.failures.last().thread};
  add_turns(plan, events(), parts_.scheduler.steps_in_order());
  return plan;
}

bool explorer::replays_last_failure() {
  replay_search again(parts_.tree, encode(schedule_of_last_run(explain_cycles(events()))));
  use(parts_.events);
  return again.run_once(*this) == run_end::failed;
}

// Runs the failed execution once more, slowly, to learn labels and callers. That also proves its
// schedule: what is reported is what a replay will show.
[[gnu::cold, gnu::noinline]] failure explorer::describe_last_failure(
    const std::optional<failed_sample>& sample) {
  give_notice_of(parts_.failures.last().kind);
  std::optional<sample_record> by_seed;
  if (sample && !sample->can_be_listed) by_seed = sample->taken;
  if (!parts_.failures.last().repeatable || context_.state.is_describing()) {
    return describe_last_run(by_seed);
  }
  // A crash may have come of damage that a second run does not repeat.
  std::optional<failure> first;
  if (parts_.failures.last().kind == failure_kind::crash) first = describe_last_run(by_seed);
  const bool follows_from_seed = sample && !events().has_core();
  context_.state.start_describing();
  if (!by_seed && replays_last_failure()) return describe_last_run(std::nullopt);
  // Turns do not say when a thread that took no step ran its first code, but a seed does.
  if (follows_from_seed) {
    by_seed = sample->taken;
    use(parts_.events);
    sample_repetition again(parts_.tree, context_.memory_model, *by_seed);
    if (again.search(*this).verdict == verdict::failed) return describe_last_run(by_seed);
  }
  if (first) return *std::move(first);
  parts_.failures.note_nondeterminism(0);
  return describe_last_run(by_seed);
}

failure explorer::describe_last_run(const std::optional<sample_record>& by_seed) {
  const finding& found = parts_.failures.last();
  const cycle_explanation cycles = explain_cycles(events());
  std::vector<const event*> in_order = cycles.in_order;
  for (const event* step : parts_.scheduler.steps_in_order()) {
    if (!events().is_frozen(*step)) in_order.push_back(step);
  }
  if (by_seed) in_order = last_steps_of(in_order, found);
  const bool is_partial =
      by_seed && (events().has_forgotten() || in_order.size() < events().size());
  failure described =
      describe_failure(found, {std::move(in_order), cycles, events().thread_count(), context_.state,
                               parts_.failures.notes(), is_partial});
  if (is_partial) {
    described.message += fmt::format(
        "\nthe execution has {} steps; the trace has the last of them, and the writes that those "
        "read",
        by_seed->steps);
  }
  described.schedule = encode(by_seed ? schedule{.memory_model = context_.memory_model,
                                                 .facts = facts_for_token(context_.search.facts),
                                                 .failed_thread = found.thread,
                                                 .sample = by_seed}
                                      : schedule_of_last_run(cycles));
  return described;
}

}  // namespace fencepost::detail::exact
