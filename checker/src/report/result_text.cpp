#include "report/result_text.hpp"

#include <fmt/format.h>

#include <fencepost/report.hpp>

#include "report/coverage.hpp"
#include "report/memory_models.hpp"
#include "report/text.hpp"

namespace fencepost {

std::string detail::outcome_lines(const result& found) {
  std::string lines;
  for (const auto& [outcome, count] : found.outcomes) {
    lines += fmt::format("  {:>11}  {}\n", with_commas(count),
                         outcome.empty() ? "(nothing observed)" : printable(outcome));
  }
  return lines;
}

std::string detail::describe_race(const load_buffering_race& race) {
  return fmt::format("load-buffering race between the read at {} and the write at {}",
                     printable(race.read), printable(race.write));
}

std::string to_text(const result& found, const report_options& options) {
  std::string text = fmt::format("{} under {}: {}, memory checked: {}", to_string(found.verdict),
                                 to_string(found.engine),
                                 detail::counted(found.executions, "execution"), found.memory);
  if (found.memory_model) text += fmt::format(", memory model: {}", to_string(*found.memory_model));
  text += '\n';
  if (!found.assumptions.empty()) text += detail::assumed_sentence(found.assumptions) + '\n';
  if (!found.message.empty()) text += detail::printable_lines(found.message, "  ");
  text += detail::coverage_lines(found);
  if (const std::string loops = detail::bounded_loops_sentence(found); !loops.empty())
    text += "note: " + loops + '\n';
  if (!found.outcomes.empty()) text += "outcomes:\n" + detail::outcome_lines(found);
  for (const load_buffering_race& race : found.load_buffering_races) {
    text += "warning: " + detail::describe_race(race) + '\n';
  }
  for (const std::string& note : found.notes)
    text += "note: " + detail::printable_lines(note, "  ");
  if (found.failure) text += '\n' + to_text(*found.failure, options);
  return text;
}

}  // namespace fencepost
