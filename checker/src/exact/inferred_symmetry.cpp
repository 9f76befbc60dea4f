#include "exact/inferred_symmetry.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/facts.hpp"
#include "support/hash.hpp"

namespace fencepost::detail::exact {
namespace {

casting own_parts() {
  casting parts{};
  std::iota(parts.begin(), parts.end(), 0);
  return parts;
}

// Shards could not start again together, should one of them find that the threads differ.
bool may_infer(const search_options& search) {
  return search.reductions && search.symmetry && search.is_exhaustive() &&
         !(search.share && search.share->counts_each_core) &&
         !search.facts.contains(fact_of(fact_kind::asymmetric));
}

}  // namespace

// The fact has a byte for each.
thread_set inferred_followers(const search_options& search) {
  thread_set followers = 0;
  for (const std::string& fact : search.facts) {
    if (!is_of_kind(fact, fact_kind::symmetric) || !may_infer(search)) continue;
    for (const char thread : fact.substr(1))
      followers |= thread_bit(std::uint8_t(thread) % thread_numbers);
  }
  return followers;
}

inferred_symmetry::inferred_symmetry(model_run& model, scheduler& threads)
    : model_(model),
      scheduler_(threads),
      followers_(inferred_followers(model.context().search)),
      is_guessing_(followers_ == 0 && may_infer(model.context().search) &&
                   model.checks_all_memory()) {
  model_.keep_conduct(is_guessing_ || followers_ != 0);
}

void inferred_symmetry::note_search_for_cycle() {
  if (followers_ != 0) model_.context().learn(fact_of(fact_kind::asymmetric));
}

bool inferred_symmetry::plays_all(runner& engine, const casting& parts) {
  if (mirror_ == nullptr) mirror_ = std::make_unique<mirror>();
  mirror_->begin(steps_, parts);
  const run_end end = engine.run_script(*mirror_, errors::deferred);
  return (end == run_end::complete || end == run_end::blocked) && mirror_->has_played_all();
}

// A mirror lets each thread run on to its next operation, so one gives the conduct to compare with.
bool inferred_symmetry::remember_run(runner& engine) {
  const thread_set stopped = scheduler_.blocked() | scheduler_.pruned_by();
  steps_ = scheduler_.steps_in_order();
  if (std::ranges::count(steps_, event_kind::spawn, &event::kind) > 1 ||
      !plays_all(engine, own_parts()))
    return false;
  stopped_ = scheduler_.blocked();
  for (int thread = 1; thread < scheduler_.events().thread_count(); ++thread) {
    const std::span<const std::uint64_t> conduct = model_.conduct_of(thread);
    conduct_[thread].assign(conduct.begin(), conduct.end());
  }
  return (stopped & ~stopped_) == 0;
}

bool inferred_symmetry::plays_alike(runner& engine, const casting& parts) {
  if (!plays_all(engine, parts)) return false;
  for (int thread = 1; thread < scheduler_.events().thread_count(); ++thread) {
    if ((stopped_ >> thread & 1) != (scheduler_.blocked() >> parts[thread] & 1) ||
        !std::ranges::equal(model_.conduct_of(parts[thread]), conduct_[thread])) {
      return false;
    }
  }
  return true;
}

// Two threads would at best halve the search.
void inferred_symmetry::guess(runner& engine) {
  if (!std::exchange(is_guessing_, false)) return;
  const graph& ran = scheduler_.events();
  const auto is_declared = [&](int thread) {
    return ran.first_of(thread) != nullptr && ran.first_of(thread)->kind == event_kind::follow;
  };
  thread_set found = 0;
  if (ran.thread_count() > 3 && !is_declared(2) && remember_run(engine)) {
    for (int thread = 2; thread < ran.thread_count(); ++thread) {
      casting parts = own_parts();
      std::swap(parts[thread - 1], parts[thread]);
      if (plays_alike(engine, parts)) found |= thread_bit(thread);
    }
  }
  model_.keep_conduct(false);
  std::string fact = fact_of(fact_kind::symmetric);
  for (const int thread : each_thread(found & (found << 1 | found >> 1)))
    fact += static_cast<char>(thread);
  if (fact.size() > 1) model_.context().learn(fact);
}

std::uint64_t inferred_symmetry::history_of(int thread) {
  const thread_set stopped = scheduler_.blocked() | scheduler_.pruned_by();
  std::uint64_t hash = stopped >> thread & 1;
  for (const event* step : scheduler_.events().events_of(thread).after(0)) {
    if (step->kind == event_kind::follow || !scheduler_.has_run(*step)) continue;
    hash = scrambled(hash + step->value * 0x9e3779b97f4a7c15 + 2 * static_cast<unsigned>(step->op) +
                     (step->rmw ? 1 : 0) + 1);
  }
  for (const std::uint64_t each : model_.conduct_of(thread)) hash = scrambled(hash + each);
  return hash;
}

void inferred_symmetry::check(runner& engine) {
  constexpr std::size_t most_checked = 1U << 22;
  if (followers_ == 0) return;
  if (checked_.size() > most_checked) checked_.clear();
  // Each class, by its first thread and its size.
  std::array<std::pair<int, int>, thread_numbers> classes;
  std::size_t new_classes = 0;
  for (const int first : each_thread(followers_ >> 1 & ~followers_)) {
    const int size = std::countr_one(followers_ >> (first + 1)) + 1;
    bool is_new = false;
    for (int thread = first; thread < first + size; ++thread) {
      is_new = checked_.insert(hash_with(history_of(thread), first)).second || is_new;
    }
    if (is_new) classes[new_classes++] = {first, size};
  }
  if (new_classes == 0) return;
  if (!remember_run(engine)) return model_.context().learn(fact_of(fact_kind::asymmetric));
  for (const auto& [first, size] : std::span(classes).first(new_classes)) {
    casting parts = own_parts();
    for (int turn = 1; turn < size; ++turn) {
      std::rotate(parts.begin() + first, parts.begin() + first + 1, parts.begin() + first + size);
      if (!plays_alike(engine, parts))
        return model_.context().learn(fact_of(fact_kind::asymmetric));
    }
  }
}

}  // namespace fencepost::detail::exact
