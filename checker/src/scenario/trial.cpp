// Explores drawn scenarios, and decides what they show together.
#include <fmt/format.h>

#include <fencepost/scenario/search.hpp>

#include "runtime/verdicts.hpp"
#include "scenario/specification.hpp"
#include "scenario/text.hpp"

namespace fencepost::detail {

scenario_trial::scenario_trial(const any_specification& spec, const scenario_options& options,
                               std::uint64_t seed)
    : spec_(spec),
      options_(options),
      found_{.verdict = verdict::sampled,
             .seed = seed,
             .memory_model = options.model.memory_model.chosen} {}

result scenario_trial::explore_one(const scenario& calls) const {
  model_options each = options_.model;
  each.must_reach.clear();
  return explore([&] { run_scenario(spec_, calls); }, each, {.time_limit = options_.time_limit});
}

bool scenario_trial::passes(const scenario& drawn) {
  result explored = explore_one(drawn);
  ++found_.scenarios;
  found_.executions += explored.executions;
  found_.load_buffering_races.merge(explored.load_buffering_races);
  reached_.merge(explored.reached);
  for (const planned_call& each : plan(spec_, drawn)) {
    const bool can_race = each.operation->allowed != scenario_operation::sharing::quiescent;
    if (each.by.thread != 0 || !can_race) called_.insert(each.operation->name);
  }
  // Threads whose calls all do nothing are no fault, so long as other scenarios' threads do more.
  if (explored.verdict == verdict::vacuous && explored.message == nothing_was_checked) return true;
  has_checked_ = true;
  if (explored.verdict == verdict::exhausted) return true;
  found_.verdict = explored.verdict;
  found_.message = std::move(explored.message);
  found_.failure = std::move(explored.failure);
  found_.culprit = drawn;
  return false;
}

bool scenario_trial::also_fails(const scenario& simpler) {
  result explored = explore_one(simpler);
  if (!explored.failure) return false;
  found_.failure = std::move(explored.failure);
  found_.culprit = simpler;
  ++found_.shrinks;
  return true;
}

// An operation that can race was not tried until a thread has called it.
std::string scenario_trial::what_was_missed() const {
  if (found_.scenarios != 0 && !has_checked_) return nothing_was_checked;
  for (const scenario_operation& operation : spec_.operations) {
    if (called_.contains(operation.name)) continue;
    return fmt::format("no scenario tried {}; raise the number of cases, or its weight",
                       operation.name);
  }
  for (const std::string& wanted : options_.model.must_reach) {
    if (!reached_.contains(wanted)) return fmt::format("no scenario reached \"{}\"", wanted);
  }
  return "";
}

scenario_result scenario_trial::conclude() {
  if (found_.culprit) {
    // They qualify a pass, and would only bury a counterexample.
    found_.load_buffering_races.clear();
    found_.model = model_source(spec_, *found_.culprit, options_.model);
  } else {
    found_.message = what_was_missed();
    found_.ok = found_.message.empty();
    if (!found_.ok) found_.verdict = verdict::vacuous;
  }
  return std::move(found_);
}

}  // namespace fencepost::detail
