// How scenarios are drawn, and what trying them found. It needs no rapidcheck.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fencepost/report.hpp>
#include <fencepost/scenario/specification.hpp>

namespace fencepost {

// Upper bounds. Executions multiply with each call that runs in parallel, so raise those last.
struct scenario_shape {
  int setup_calls = 3;
  int threads = 3;         // at least two are drawn
  int parallel_calls = 5;  // of all the threads together
  int teardown_calls = 1;
};

struct scenario_options {
  scenario_shape shape{};
  // These two default to rapidcheck's own settings, as in RC_PARAMS="max_success=500 seed=7".
  std::optional<int> cases{};
  std::optional<std::uint64_t> seed{};
  // For each scenario, except that a label in .must_reach need be reached in only one.
  model_options model{};
  double time_limit = 60;  // seconds for each scenario, or 0 for none
};

struct scenario_result {
  // `sampled` if every scenario was exhausted; otherwise failed, incomplete or vacuous.
  fencepost::verdict verdict = verdict::incomplete;
  bool ok = false;
  std::string message{};  // why it is incomplete or vacuous
  std::uint64_t seed = 0;
  int scenarios = 0;             // how many were drawn
  std::uint64_t executions = 0;  // of those
  fencepost::memory_model memory_model = memory_model::rc11_lb;
  std::set<load_buffering_race> load_buffering_races{};  // only under rc11

  // The scenario that ended the search, shrunk if it failed, and the same as a FENCEPOST_MODEL.
  std::optional<scenario> culprit{};
  std::string model{};
  int shrinks = 0;
  std::optional<fencepost::failure> failure{};
};

// The verdict, the memory model, the seed and any counterexample with its model.
std::string to_text(const scenario_result& found, const report_options& options = {});

namespace detail {

// These two throw std::invalid_argument, naming the cause.
void require_drawable(const any_specification& spec, const scenario_shape& shape);
void require_usable(const scenario_options& options, int cases);

scenario draw_scenario(const any_specification& spec, const scenario_shape& shape,
                       const std::function<std::uint64_t()>& random);

// The scenarios that are one step simpler, boldest first.
std::vector<scenario> simpler_scenarios(const any_specification& spec, const scenario& calls);

// Explores scenarios one by one, and keeps the tally.
class scenario_trial {
 public:
  scenario_trial(const any_specification& spec, const scenario_options& options,
                 std::uint64_t seed);

  // False if the scenario failed, or could not be searched to the end.
  bool passes(const scenario& drawn);
  bool failed() const { return found_.failure.has_value(); }
  // If it does, it becomes the counterexample.
  bool also_fails(const scenario& simpler);
  scenario_result conclude();

 private:
  result explore_one(const scenario& calls) const;
  std::string what_was_missed() const;

  const any_specification& spec_;
  const scenario_options& options_;
  scenario_result found_;
  std::set<std::string> reached_;
  std::set<std::string> called_;
  bool has_checked_ = false;  // some scenario was not vacuous
};

}  // namespace detail
}  // namespace fencepost
