#include "audit/trials.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "report/coverage.hpp"
#include "report/trace_view.hpp"

namespace fencepost::audit {
namespace {

constexpr std::uint64_t largest_small_model = 1000;  // in executions

using model_queue = std::deque<const surveyed_model*>;

std::uint64_t size_of(const surveyed_model& model) {
  return model.found.executions + model.found.blocked;
}

std::vector<result> search_all(const std::vector<detail::search_job>& jobs,
                               const search_settings& settings) {
  return detail::run_batch(jobs, {.jobs = settings.jobs, .on_progress = settings.on_progress});
}

// First the small models of the suite that a site is named after, then the other small ones, and
// then the rest by size.
std::uint64_t round_of(const surveyed_model& model, const order_changes& changes) {
  if (size_of(model) > largest_small_model) return size_of(model);
  const std::string suite = model.name().substr(0, model.name().find('.')) + '.';
  return std::ranges::any_of(changes,
                             [&](const auto& each) { return each.first.name.starts_with(suite); })
             ? 0
             : 1;
}

model_queue models_affected(const std::vector<surveyed_model>& models,
                            const order_changes& changes) {
  model_queue affected;
  for (const surveyed_model& each : models) {
    const auto is_reached = [&](const auto& change) {
      return each.found.sites.contains(change.first);
    };
    if (each.holds() && std::any_of(changes.begin(), changes.end(), is_reached)) {
      affected.push_back(&each);
    }
  }
  std::ranges::sort(affected, {}, [&](const surveyed_model* each) {
    return std::pair(round_of(*each, changes), each->name());
  });
  return affected;
}

std::vector<const surveyed_model*> take_round(model_queue& waiting, const order_changes& changes) {
  std::vector<const surveyed_model*> round;
  while (!waiting.empty() &&
         (round.empty() || round_of(*waiting.front(), changes) == round_of(*round[0], changes))) {
    round.push_back(waiting.front());
    waiting.pop_front();
  }
  return round;
}

trial judge_rerun(const surveyed_model& written, result rerun) {
  trial judged{.model = written.name()};
  if (has_counterexample(rerun)) {
    judged.outcome = outcome::fails;
    judged.counterexample = std::move(rerun.failure);
  } else if (rerun.verdict != verdict::exhausted) {
    judged.outcome = outcome::undecided;
    judged.reason = why_unsettled({written.searched, std::move(rerun)});
  } else {
    const std::set<load_buffering_race>& before = written.found.load_buffering_races;
    std::set_difference(rerun.load_buffering_races.begin(), rerun.load_buffering_races.end(),
                        before.begin(), before.end(),
                        std::inserter(judged.added_races, judged.added_races.end()));
    if (!judged.added_races.empty()) judged.outcome = outcome::load_buffering;
  }
  return judged;
}

// Lower is more telling. Only the steps that a reader is shown count as length.
std::pair<outcome, int> rank_of(const trial& judged) {
  if (!judged.counterexample) return {judged.outcome, 0};
  const detail::trace_view view = detail::view_of(*judged.counterexample, {});
  return {judged.outcome, view.steps.empty() ? 0 : view.steps.back().number};
}

}  // namespace

detail::memory_models_used memory_models_of(const std::vector<surveyed_model>& models) {
  detail::memory_models_used used;
  for (const surveyed_model& each : models) used.add(each.name(), each.found);
  return used;
}

bool takes_part(const model& candidate) {
  return !candidate.options.expect.kind && candidate.options.engines.contains(engine::rc11);
}

bool has_counterexample(const result& found) {
  return found.failure &&
         (found.failure->kind != failure_kind::crash || !found.failure->replay.empty());
}

std::string why_unsettled(const surveyed_model& model) {
  const result& found = model.found;
  if (has_counterexample(found)) {
    return fmt::format("{} fails ({})", model.name(), to_string(found.failure->kind));
  }
  return fmt::format("{} is {}: {}", model.name(),
                     to_string(found.failure ? verdict::incomplete : found.verdict),
                     found.failure ? found.failure->summary : detail::shortfall_of(found));
}

std::vector<surveyed_model> survey(const std::vector<const model*>& models,
                                   const order_changes& changes, const search_settings& settings) {
  std::vector<detail::search_job> jobs;
  jobs.reserve(models.size());
  for (const model* each : models) {
    jobs.push_back({each,
                    {.time_limit = settings.time_limit,
                     .overrides = changes,
                     .survey = true,
                     .memory_model = settings.memory_model,
                     .reductions = settings.reductions}});
  }
  std::vector<surveyed_model> surveyed;
  for (result& found : search_all(jobs, settings)) {
    surveyed.push_back({models[surveyed.size()], std::move(found)});
  }
  return surveyed;
}

std::string_view to_string(outcome value) {
  constexpr std::array words{"fails", "undecided", "load-buffering", "survives"};
  return words.at(static_cast<std::size_t>(value));
}

std::vector<trial> run_trials(const std::vector<surveyed_model>& models,
                              const std::vector<order_changes>& changes,
                              const search_settings& settings) {
  std::vector<trial> trials(changes.size());
  std::vector<model_queue> waiting;
  waiting.reserve(changes.size());
  for (const order_changes& each : changes) waiting.push_back(models_affected(models, each));
  for (;;) {
    std::vector<detail::search_job> jobs;
    std::vector<std::pair<trial*, const surveyed_model*>> purposes;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      if (trials[i].outcome == outcome::fails) continue;
      for (const surveyed_model* next : take_round(waiting[i], changes[i])) {
        jobs.push_back({next->searched,
                        {.time_limit = settings.time_limit,
                         .overrides = changes[i],
                         .memory_model = settings.memory_model,
                         .reductions = settings.reductions}});
        purposes.emplace_back(&trials[i], next);
      }
    }
    if (jobs.empty()) return trials;
    std::vector<result> results = search_all(jobs, settings);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto [so_far, written] = purposes[i];
      trial judged = judge_rerun(*written, std::move(results[i]));
      if (rank_of(judged) < rank_of(*so_far)) *so_far = std::move(judged);
    }
  }
}

}  // namespace fencepost::audit
