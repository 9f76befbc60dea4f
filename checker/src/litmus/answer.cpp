#include "litmus/answer.hpp"

#include <algorithm>
#include <cstddef>
#include <map>

#include <fmt/format.h>
#include <fencepost/model.hpp>

#include "litmus/interpreter.hpp"
#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

using final_state = std::map<term, value>;

bool holds(const test& whole, const proposition& asked, const final_state& state) {
  const auto part_holds = [&](const proposition& part) { return holds(whole, part, state); };
  switch (asked.shape) {
    case proposition::form::equals_value:
      return state.at(asked.left) ==
             converted(asked.constant, whole.variable_of(asked.left).type());
    case proposition::form::equals_term:
      return state.at(asked.left) == state.at(asked.right);
    case proposition::form::negation:
      return !part_holds(asked.parts.front());
    case proposition::form::all:
      return std::all_of(asked.parts.begin(), asked.parts.end(), part_holds);
    case proposition::form::any:
      return std::any_of(asked.parts.begin(), asked.parts.end(), part_holds);
    case proposition::form::implication:
      break;
  }
  return !part_holds(asked.parts.front()) || part_holds(asked.parts.back());
}

// Those that a state shows, and then those that only the filter needs.
std::vector<term> observed_terms(const test& asked) {
  std::vector<term> filtered;
  collect_terms(asked.filter, filtered);
  std::set<term> hidden(filtered.begin(), filtered.end());
  for (const term& each : asked.shown) hidden.erase(each);
  std::vector<term> terms = asked.shown;
  terms.insert(terms.end(), hidden.begin(), hidden.end());
  return terms;
}

void tally(const test& asked, const std::vector<term>& terms, std::vector<value> values,
           std::uint64_t executions, answer& found) {
  final_state state;
  for (std::size_t i = 0; i < terms.size(); ++i) state[terms[i]] = values[i];
  if (!holds(asked, asked.filter, state)) return;
  (holds(asked, asked.condition, state) ? found.satisfying : found.refuting) += executions;
  values.resize(asked.shown.size());
  found.states.insert(std::move(values));
}

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

// The engines number the threads of a parallel() from 1.
std::string with_litmus_thread_names(std::string text, std::size_t thread_count) {
  for (std::size_t number = thread_count; number > 0; --number) {
    const std::string old_name = fmt::format("thread {}", number);
    for (std::size_t at = text.find(old_name); at != std::string::npos; at = text.find(old_name)) {
      text.replace(at, old_name.size(), fmt::format("P{}", number - 1));
    }
  }
  return text;
}

void judge_failure(const test& asked, const failure& failed, answer& found) {
  if (failed.kind == failure_kind::check) {
    throw bad_test(static_cast<int>(failed.place.line), failed.summary);
  }
  found.ending = failed.kind == failure_kind::data_race ? ending::data_race : ending::stopped;
  found.reason = first_line(failed.message);
  const bool filters = asked.filter.shape != proposition::form::all || !asked.filter.parts.empty();
  if (filters) found.reason += " (the filter may exclude this execution)";
}

}  // namespace

std::string_view answer::observation() const {
  if (satisfying > 0 && refuting > 0) return "Sometimes";
  if (ending != ending::exhausted) return "Unknown";
  return satisfying == 0 ? "Never" : "Always";
}

answer run(const test& asked, const std::string& file, const run_options& options) {
  const std::vector<term> terms = observed_terms(asked);
  interpreter program(asked, file.c_str(), terms, options.unroll);
  // In herd7 every weak CAS may fail, so the bound is one that no thread can reach.
  model_options model;
  model.spurious = static_cast<int>(model.max_steps);
  model.memory_model = options.memory_model;
  const result searched =
      explore([&] { program.run(); }, model,
              {.engine = options.engine, .time_limit = options.time_limit, .reductions = false});

  answer found{.engine = options.engine, .seconds = searched.seconds};
  for (const auto& [outcome, executions] : searched.outcomes) {
    tally(asked, terms, program.final_values(outcome), executions, found);
  }
  if (options.engine == engine::rc11) {
    found.memory_model = options.memory_model;
    found.load_buffering_race = !searched.load_buffering_races.empty();
  }

  const bool finished = searched.verdict == verdict::exhausted;
  if (searched.failure) {
    judge_failure(asked, *searched.failure, found);
  } else if (program.cut_line() != 0 && (finished || searched.verdict == verdict::vacuous)) {
    found.ending = ending::loop_limit;
    found.reason = fmt::format("the loop at line {} reached its limit (--unroll {})",
                               program.cut_line(), options.unroll);
  } else if (finished) {
    found.ending = ending::exhausted;
  } else {
    found.reason = first_line(searched.message);
  }
  found.reason = with_litmus_thread_names(found.reason, asked.threads.size());
  return found;
}

}  // namespace fencepost::litmus
