// Runs models as they are written, and again with some orders changed.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fencepost/model.hpp>

#include "audit/orders.hpp"
#include "process/batch.hpp"
#include "report/memory_models.hpp"

namespace fencepost::audit {

struct search_settings {
  int jobs = 1;
  double time_limit = 0;                                  // for each search
  std::optional<fencepost::memory_model> memory_model{};  // in place of each model's own
  bool reductions = true;
  std::function<void(const detail::batch_progress&)> on_progress{};
};

// A model, and what rc11 found in it with a survey of its sites.
struct surveyed_model {
  const model* searched = nullptr;
  result found{};

  const std::string& name() const { return searched->name; }
  bool holds() const { return found.verdict == verdict::exhausted; }
};

detail::memory_models_used memory_models_of(const std::vector<surveyed_model>& models);

// A model that is meant to fail, or that is not for rc11, says nothing about an order.
bool takes_part(const model& candidate);

// Whether the search failed by the model's doing. A process that vanished with no trace may have
// been ended by the system.
bool has_counterexample(const result& found);

// Why a search neither holds nor has a counterexample, or that it has one.
std::string why_unsettled(const surveyed_model& model);

// The models must outlive the result.
std::vector<surveyed_model> survey(const std::vector<const model*>& models,
                                   const order_changes& changes, const search_settings& settings);

enum class outcome : std::uint8_t {
  fails,           // some model has a counterexample
  undecided,       // none has, but a search did not finish
  load_buffering,  // every model holds, but one gains a load-buffering race; only under rc11
  survives,
};

std::string_view to_string(outcome value);

struct trial {
  audit::outcome outcome = outcome::survives;
  std::string model{};  // the one that decided the outcome; empty if it survives
  std::optional<failure> counterexample{};
  std::set<load_buffering_race> added_races{};
  std::string reason{};  // why it is undecided
};

// One trial for each set of changes, on those of `models` that hold and reach a changed site.
//
// The small models of a site's own suite all run, and the shortest of their counterexamples is
// kept. If they have none, the other small ones run, and then the rest, smallest first, until one
// fails. Size is the count of executions, so no answer depends on time or on the number of jobs.
std::vector<trial> run_trials(const std::vector<surveyed_model>& models,
                              const std::vector<order_changes>& changes,
                              const search_settings& settings);

}  // namespace fencepost::audit
