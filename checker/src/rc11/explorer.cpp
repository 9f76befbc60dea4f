#include "rc11/explorer.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <bit>

#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace rc11 {
namespace {

constexpr std::string_view not_deterministic =
    "the model is not deterministic: it did something else when it ran again on the same values. "
    "Look for a mutable static, a captured variable, a random number or the real time";

}  // namespace

explorer::explorer(const search_request& request)
    : model_run(request),
      tree_(graph_, static_cast<std::uint32_t>(request.model.spurious),
            request.search.share && request.search.samples == 0 ? &*request.search.share : nullptr),
      exceptions_(reinterpret_cast<exception_state*>(abi::__cxa_get_globals())) {
  for (int number = 0; number < thread_numbers; ++number) {
    threads_[number].number = number;
    threads_[number].bit = thread_bit(number);
    threads_[number].arena = model_memory::arena_of(number);
    threads_[number].events = &graph_.thread(number);
  }
  map_stack(threads_[0]);
}

result explorer::search() {
  found_.verdict = verdict::exhausted;
  if (search_.schedule) {
    replay_schedule(*search_.schedule);
  } else if (search_.samples != 0) {
    search_samples();
  } else {
    search_all();
    if (!found_.failure) found_.failed_part = tree_.parts();
  }
  for (const auto& [read, write] : load_buffering_) {
    found_.load_buffering_races.insert({read->key.name, write->key.name});
  }
  if (search_.survey) survey_.write_to(found_, sites_);
  return std::move(found_);
}

void explorer::search_all() {
  run_model();
  repeat_first_run();
  note_blindness();
  for (std::uint64_t runs = 1;; ++runs) {
    if (ending_ < ending::foreign && tree_.owns_run()) conclude_run();
    if (ending_ == ending::failed) return report_finding();
    if (ending_ == ending::given_up || !tree_.advance() || out_of_time()) return;
    if (changes_conflict()) return report_finding();
    if (runs % 4096 == 0 && search_.monitor != nullptr) {
      search_.monitor->fraction.store(tree_.fraction_done(), std::memory_order_relaxed);
    }
    run_model();
  }
}

void explorer::search_samples() {
  constexpr int most_misses = 100;
  found_.verdict = verdict::sampled;
  std::mt19937_64 random(search_.seed);
  for (int misses = 0; found_.executions < search_.samples && misses < most_misses;) {
    misses = take_sample(random) ? 0 : misses + 1;
    if (ending_ == ending::failed) return report_finding();
    if (found_.verdict == verdict::incomplete) return;
  }
  if (found_.executions != 0 && found_.executions < search_.samples) {
    found_.verdict = verdict::incomplete;
    found_.message = "too few random executions complete to take that many samples";
  }
}

// Follows a random path down the tree. From a dead end it goes on as the search would, for a while.
bool explorer::take_sample(std::mt19937_64& random) {
  using wandering = search_tree::wandering;
  tree_.restart();
  for (int dead_ends = 0; dead_ends < 1000 && !out_of_time();) {
    run_model();
    if (ending_ >= ending::failed) return false;
    const wandering went = tree_.wander(random);
    if (went == wandering::stayed) {
      conclude_run();
      if (ending_ == ending::complete || ending_ == ending::failed) return true;
    }
    if (went != wandering::moved) {
      ++dead_ends;
      if (!tree_.advance()) return false;
    }
    if (changes_conflict()) return false;
  }
  return false;
}

// Later runs replay only what they keep, which may leave a thread's steps never compared.
[[gnu::noinline]] void explorer::repeat_first_run() {
  if (ending_ > ending::stalled) return;
  const std::size_t size = graph_.size();
  const std::string first_outcome = outcome();
  run_model();
  if (ending_ > ending::stalled || (graph_.size() == size && outcome() == first_outcome)) return;
  finding_ = {
      .kind = failure_kind::misuse, .summary = std::string(not_deterministic), .repeatable = false};
  ending_ = ending::failed;
}

// A model of std::atomic code that is linked with the seam's checker would otherwise just pass.
[[gnu::noinline]] void explorer::note_blindness() {
  if (found_.memory != "cells" || found_.threads < 2 || ending_ != ending::complete) return;
  for (const event* step = graph_.root().newer; step != &graph_.root(); step = step->newer) {
    if (step->loc != nullptr) return;
  }
  found_.notes.insert(
      "an execution used no fencepost::atomic, cell or mutex, so nothing was checked between its "
      "threads; to check std::atomic and plain memory, link fencepost::instrumented_main");
}

void explorer::conclude_run() {
  if (ending_ == ending::complete) {
    count_execution();
    if (search_.survey) survey_.add_execution(graph_, found_.executions);
  } else if (ending_ == ending::stalled || ending_ == ending::pruned) {
    if (ending_ == ending::stalled) find_endless_wait();
    if (ending_ == ending::failed) return;
    ++found_.blocked;
    if (search_.survey) survey::add_blocked(graph_);
  }
}

[[gnu::noinline]] void explorer::find_endless_wait() {
  if (!waits_for_ever(graph_, waits_)) return;
  finding_ = {.kind = failure_kind::deadlock, .thread = std::countr_zero(blocked_)};
  for (thread_set rest = blocked_; rest != 0; rest &= rest - 1) {
    const thread& stuck = threads_[std::countr_zero(rest)];
    const thread_wait& wait = waits_[stuck.number];
    const bool spinning = wait.why == waiting::spinning;
    if (spinning && finding_.kind != failure_kind::livelock) {
      finding_.kind = failure_kind::livelock;
      finding_.thread = stuck.number;
      finding_.where = describe(wait.where);
    }
    const bool stepped = !spinning || stuck.done() > wait.mark;
    finding_.waiters.push_back(
        {stuck.number, stepped ? stuck.last : nullptr, spinning, wait.where});
  }
  ending_ = ending::failed;
}

bool explorer::changes_conflict() {
  for (const event* changed : tree_.changed()) {
    const event* other = find_conflict(*changed);
    if (other == nullptr) continue;
    note_conflict(*changed, other);
    run_start_ = tick_;
    tick_ = pretend_to_run(graph_, tick_);
    ending_ = ending::failed;
    return true;
  }
  return false;
}

// With no `other`, the access lies in a freed block.
[[gnu::cold, gnu::noinline]] void explorer::note_conflict(const event& access, const event* other) {
  const bool ordered = other == nullptr || happens_before(*other, access);
  finding_ = {.kind = ordered ? failure_kind::use_after_destroy : failure_kind::data_race,
              .thread = access.thread,
              .access = &access,
              .other = other};
}

// Runs the failed execution once more, slowly, to learn labels and callers. That also proves its
// schedule: what is reported is what a replay will show.
[[gnu::cold, gnu::noinline]] void explorer::report_finding() {
  found_.failed_part = tree_.part();
  found_.verdict = verdict::failed;
  if (finding_.repeatable) {
    const std::string schedule =
        encode_schedule(events_run_since(graph_, run_start_), finding_.thread);
    run_guided(guide::decode(schedule).value());
    if (ending_ != ending::failed) {
      found_.verdict = verdict::failed;
      found_.message.clear();
      finding_ = {.kind = failure_kind::misuse, .summary = std::string(not_deterministic)};
    }
  }
  found_.failure = describe_failure(finding_, {graph_, run_start_, labels_, callers_});
}

void explorer::run_guided(guide path) {
  guide_ = std::move(path);
  describing_ = true;
  tree_.restart_for_steering();
  run_model();
  if (ending_ == ending::stalled) find_endless_wait();
}

void explorer::replay_schedule(const std::string& schedule) {
  found_.verdict = verdict::incomplete;
  std::optional<guide> path = guide::decode(schedule);
  if (!path) {
    found_.message = "the schedule is damaged, or was made by a later version";
    return;
  }
  run_guided(std::move(*path));
  if (ending_ == ending::given_up) return;
  if (!guide_->saw_the_same_operations()) {
    found_.message = fmt::format(
        "the model has changed: its first {} operations are not those that were recorded",
        guide_->operations_taken());
  } else if (ending_ != ending::failed) {
    found_.message = "the model has changed: the recorded execution no longer fails";
  } else {
    found_.verdict = verdict::failed;
    found_.failure = describe_failure(finding_, {graph_, run_start_, labels_, callers_});
  }
}

[[gnu::cold, gnu::noinline]] void explorer::fail(failure_kind kind, std::string_view summary,
                                                 place where) {
  model_memory::entered = nullptr;
  const bool crashed = kind == failure_kind::crash;
  // The stack leads to the user's line, unless the place is elsewhere or has been unwound.
  const bool on_stack = where.file == nullptr && (describing_ || crashed) &&
                        kind != failure_kind::leak && kind != failure_kind::exception;
  source_place found_at = on_stack ? describe_caller() : source_place{};
  if (found_at.file.empty()) found_at = describe(where);
  finding_ = {.kind = kind,
              .thread = current_->number,
              .summary = std::string(summary),
              .where = std::move(found_at),
              .repeatable = !crashed && summary != not_deterministic};
  end_run(ending::failed);
}

[[gnu::cold, gnu::noinline]] void explorer::give_up(std::string_view reason) {
  model_memory::entered = nullptr;
  found_.verdict = verdict::incomplete;
  found_.message = reason;
  end_run(ending::given_up);
}

[[gnu::cold, gnu::noinline]] void explorer::diverged(place where) {
  fail(failure_kind::misuse, not_deterministic, where);
}

[[gnu::cold, gnu::noinline]] void explorer::departed() {
  give_up(fmt::format("the model has changed: it departs from the recording at operation {}",
                      guide_->operations_taken()));
}

// Accesses that come later are checked against the heap as they are added.
void explorer::freeing(const void* block, std::size_t size, place where) {
  const auto& locations = graph_.locations();
  const void* const end = static_cast<const std::byte*>(block) + size;
  // A free among steps that are being replayed was checked when they were new.
  if (current_->next != nullptr) return;
  for (auto each = locations.lower_bound(block); each != locations.end() && each->first < end;
       ++each) {
    const event* access = find_access_not_before(each->second, *current_->last);
    if (access == nullptr) continue;
    wait_for_turn();
    model_memory::entered = nullptr;
    finding_ = {.kind = failure_kind::data_race,
                .thread = current_->number,
                .where = describing_ ? describe_caller() : describe(where),
                .access = access};
    end_run(ending::failed);
  }
}

moment explorer::now() {
  moment found{.thread = current_->number};
  const event& last = *current_->last;
  for (int number = 0; number < graph_.thread_count(); ++number) {
    found.steps[number] = (*last.hb)[number];
  }
  found.steps[found.thread] = current_->done();
  return found;
}

}  // namespace rc11

std::unique_ptr<model_run> make_rc11_run(const search_request& request) {
  return std::make_unique<rc11::explorer>(request);
}

}  // namespace fencepost::detail
