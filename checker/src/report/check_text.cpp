#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/check_report.hpp"
#include "report/coverage.hpp"
#include "report/memory_models.hpp"
#include "report/result_text.hpp"
#include "report/suggestions.hpp"
#include "report/text.hpp"
#include "support/invocation.hpp"

namespace fencepost::detail {
namespace {

std::string check_line(std::size_t name_width, const table_row& cells) {
  std::string line = fmt::format("{:<{}}  {:<6}  {:<10}  {:>11}  {:>7}  {}", cells[0],
                                 std::max<std::size_t>(name_width, 5), cells[1], cells[2], cells[3],
                                 cells[4], cells[5]);
  line.erase(line.find_last_not_of(' ') + 1);
  return line + '\n';
}

std::string remark_on(const result& found) {
  if (found.failure) {
    return fmt::format("{}{}", to_string(found.failure->kind), found.ok ? ", as expected" : "");
  }
  if (found.message.starts_with("[  SKIPPED ]")) return printable(found.message);
  if (found.share_finished && !found.ok) return "this shard's share is done";
  if (standing_of(found) == standing::violated) return "but it was expected to fail";
  if (found.ok && found.verdict != verdict::skipped && !found.message.empty()) {
    return printable(found.message);
  }
  return found.outcomes.empty() ? "" : counted(found.outcomes.size(), "outcome");
}

std::string section_title(const named_result& entry) {
  return fmt::format("\n--- {} ({}): {}\n", printable(entry.name), to_string(entry.found.engine),
                     to_string(entry.found.verdict));
}

// When both engines find the same failure, one trace is enough.
bool repeats_failure(const named_result& entry, const named_result* previous) {
  return previous != nullptr && previous->name == entry.name && previous->found.failure &&
         entry.found.failure && previous->found.failure->kind == entry.found.failure->kind;
}

std::string result_sections(const check_report& report, const report_options& options,
                            bool verbose) {
  std::string text;
  const named_result* previous = nullptr;
  for (const named_result& entry : report.results) {
    const result& found = entry.found;
    const bool informative = found.failure || !found.outcomes.empty();
    if (report.standing_of(entry) == standing::holds && !(verbose && informative)) continue;
    std::string body =
        found.message.empty() || found.share_finished ? "" : printable_lines(found.message, "  ");
    body += coverage_lines(found);
    if (verbose) body += outcome_lines(found);
    if (found.failure) {
      failure shown = *found.failure;
      if (!verbose && repeats_failure(entry, previous)) shown.trace = {};
      body += to_text(shown, options);
    }
    if (!body.empty()) text += section_title(entry) + body;
    previous = &entry;
  }
  for (const disagreement& disputed : report.disagreements) {
    text += fmt::format("\n--- {}: the engines disagree\n{}", printable(disputed.model),
                        printable_lines(explain(disputed), "  "));
  }
  return text;
}

std::string warnings_and_notes(const check_report& report) {
  std::string text;
  for (const auto& [name, found] : report.results) {
    for (const load_buffering_race& race : found.load_buffering_races) {
      text += fmt::format("warning: {}: {}\n", printable(name), describe_race(race));
    }
    if (const std::string loops = bounded_loops_sentence(found); !loops.empty()) {
      text += fmt::format("note: {} ({}): {}\n", printable(name), to_string(found.engine), loops);
    }
    for (const std::string& note : found.notes) {
      text += fmt::format("note: {} ({}): {}", printable(name), to_string(found.engine),
                          printable_lines(note, "  "));
    }
  }
  return text.empty() ? text : '\n' + text;
}

// A test that was written for real threads is often far larger than it needs to be here.
std::string advice_on_size(const check_report& report) {
  const bool is_cut_short = std::ranges::any_of(report.results, [](const named_result& entry) {
    return entry.found.verdict == verdict::incomplete &&
           (entry.found.message.starts_with("the time limit") ||
            entry.found.message.find("(.max_steps)") != std::string::npos);
  });
  if (!is_cut_short || this_invocation().own_words.empty()) return "";
  return fmt::format(
      "\nA search that is cut short proves nothing. Give the test fewer threads and iterations: "
      "two\n"
      "or three of each show most faults. Or raise --time-limit or --max-steps, or try --sample N\n"
      "for N random executions, in FENCEPOST_ARGS. {} lists the options.\n",
      mention_of("check --help"));
}

std::string tally(const check_report& report) {
  std::set<std::string_view> models;
  std::map<std::pair<verdict, bool>, std::size_t> verdicts;
  std::uint64_t executions = 0;
  for (const auto& [name, found] : report.results) {
    models.insert(name);
    ++verdicts[{found.verdict, found.failure && found.ok}];
    executions += found.executions;
  }
  std::vector<std::string> counts;
  counts.reserve(verdicts.size());
  for (const auto& [kind, count] : verdicts) {
    counts.push_back(
        fmt::format("{} {}{}", count, to_string(kind.first), kind.second ? " as expected" : ""));
  }
  return fmt::format("{}, {}: {}.\n", counted(models.size(), "model"),
                     counted(executions, "execution"), fmt::join(counts, ", "));
}

std::string coverage(const check_report& report) {
  std::set<std::string_view> memories;
  std::size_t races = 0;
  memory_models_used used;
  for (const named_result& entry : report.results) {
    if (entry.found.verdict == verdict::skipped) continue;
    memories.insert(entry.found.memory);
    races += entry.found.load_buffering_races.size();
    used.add(entry.name, entry.found);
  }
  std::string text = used.sentence();
  if (!text.empty()) text += ' ';
  // Only Relacy checks less than the rest of its program does.
  text += fmt::format("Memory checked for races: {}.",
                      memories.size() > 1 ? "all by rc11, cells by Relacy"
                                          : fmt::to_string(fmt::join(memories, "")));
  if (used.contains(memory_model::rc11)) {
    text +=
        fmt::format(" Load-buffering races: {}.", races == 0 ? "none found" : with_commas(races));
  }
  return text + '\n';
}

std::string conclusion_of_pass(const check_report& report) {
  std::set<std::string> bounded;
  for (const auto& [name, found] : report.results) {
    if (!bounded_loops_sentence(found).empty()) bounded.insert(printable(name));
  }
  if (bounded.empty()) return "OK\n";
  return fmt::format("OK, but NOT PROVED, since a loop was bounded: {}\n",
                     fmt::join(bounded, ", "));
}

std::string conclusion(const check_report& report) {
  if (!report.anything_ran()) return "INCONCLUSIVE: every model was skipped.\n";
  const standing overall = report.overall();
  if (overall == standing::holds) return conclusion_of_pass(report);
  std::set<std::string> names;
  for (const named_result& entry : report.results) {
    if (report.standing_of(entry) == overall) names.insert(printable(entry.name));
  }
  return fmt::format("{}: {}\n", overall == standing::violated ? "FAILED" : "INCONCLUSIVE",
                     fmt::join(names, ", "));
}

}  // namespace

std::string check_heading(std::size_t name_width) {
  return check_line(name_width, {"model", "engine", "verdict", "executions", "seconds", ""});
}

std::string check_row(const std::string& name, const result& found, std::size_t name_width) {
  const bool ran = found.verdict != verdict::skipped;
  return check_line(
      name_width, {printable(name), std::string(to_string(found.engine)),
                   std::string(to_string(found.verdict)), ran ? with_commas(found.executions) : "",
                   ran ? fmt::format("{:.2f}", found.seconds) : "", remark_on(found)});
}

std::string check_table(const check_report& report) {
  std::size_t name_width = 0;
  for (const named_result& entry : report.results) {
    name_width = std::max(name_width, width_of(printable(entry.name)));
  }
  std::string text = check_heading(name_width);
  for (const auto& [name, found] : report.results) text += check_row(name, found, name_width);
  return text;
}

std::string check_findings(const check_report& report, const report_options& options,
                           bool verbose) {
  return result_sections(report, options, verbose) + warnings_and_notes(report) +
         advice_on_size(report) + '\n' + tally(report) +
         (report.anything_ran() ? coverage(report) : "") + conclusion(report);
}

}  // namespace fencepost::detail
