// A counterexample as a table.
#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fencepost/report.hpp>

#include "report/suggestions.hpp"
#include "report/text.hpp"
#include "report/trace_view.hpp"

namespace fencepost {
namespace detail {
namespace {

// Past this, the threads' columns shrink to a mark each and their steps share one column.
constexpr std::size_t widest_thread_columns = 100;

bool fits_in_columns(const trace_view& view) {
  std::map<int, std::size_t> widths;
  for (const shown_step& shown : view.steps) {
    std::size_t& width = widths[shown.step.thread];
    width = std::max(width, width_of(shown.action) + 2);
  }
  std::size_t total = 0;
  for (const auto& entry : widths) total += entry.second;
  return total <= widest_thread_columns;
}

std::string short_title(int thread) { return thread == 0 ? "main" : fmt::format("T{}", thread); }

std::string saw_text(const shown_step& shown) {
  std::string saw = shown.saw;
  if (shown.step.stale) saw += " STALE";
  if (shown.step.synchronises) saw += saw.empty() ? "sync" : " sync";
  const auto add_mark = [&](const std::string& mark) { saw += (saw.empty() ? "" : ", ") + mark; };
  if (shown.overtakes != 0) add_mark(fmt::format("OVERTAKES #{}", shown.overtakes));
  if (!shown.passed_by.empty()) {
    add_mark(fmt::format("passed by #{}", fmt::join(shown.passed_by, " #")));
  }
  return saw;
}

table_row heading_row(const trace_view& view, bool columns) {
  table_row row{"", "#"};
  for (const int thread : view.threads) {
    row.push_back(columns ? thread_title(thread) : short_title(thread));
  }
  const bool located = std::any_of(view.steps.begin(), view.steps.end(),
                                   [](const shown_step& shown) { return !shown.where.empty(); });
  row.insert(row.end(), {columns ? "" : "step", "saw", located ? "where" : ""});
  return row;
}

table_row step_row(const shown_step& shown, const trace_view& view, bool columns) {
  const std::string action = printable(shown.action);
  const std::string own = columns ? action : short_title(shown.step.thread);
  table_row row{shown.step.culprit ? "!" : "", std::to_string(shown.number)};
  for (const int thread : view.threads) row.push_back(thread == shown.step.thread ? own : ".");
  row.insert(row.end(), {columns ? "" : action, saw_text(shown), printable(shown.where)});
  return row;
}

std::string step_table(const trace_view& view) {
  const bool columns = fits_in_columns(view);
  std::vector<table_row> rows{heading_row(view, columns)};
  const auto add_folded = [&](const std::string& folded) {
    if (!folded.empty()) rows.push_back({fmt::format("... {} ...", folded)});
  };
  for (const shown_step& shown : view.steps) {
    add_folded(shown.folded);
    rows.push_back(step_row(shown, view, columns));
  }
  add_folded(view.folded_at_end);
  return align_table(rows, "  ");
}

std::string key_to_marks(const trace_view& view) {
  std::vector<std::string> meanings;
  const auto explain = [&](auto is_marked, const char* meaning) {
    if (std::ranges::any_of(view.steps, is_marked)) meanings.emplace_back(meaning);
  };
  explain([](const shown_step& shown) { return shown.step.culprit; },
          "!: the failure is about this step");
  explain([](const shown_step& shown) { return shown.step.stale; },
          "STALE: it misses a newer write higher in the table");
  explain([](const shown_step& shown) { return shown.step.synchronises; },
          "sync: it acquired a release");
  explain([](const shown_step& shown) { return shown.overtakes != 0; },
          "OVERTAKES: it follows that step in the source, but took effect first");
  return meanings.empty() ? "" : fmt::format("  ({})\n", fmt::join(meanings, "; "));
}

// For the locations that have only a description.
std::string location_legend(const trace_view& view, const trace& whole) {
  // An array's elements are made at one place, and share a line.
  std::vector<table_row> rows;
  constexpr std::size_t longest_name_list = 48;
  for (const int index : view.locations) {
    const trace_location& location = whole.locations.at(index);
    if (location.created.file.empty() || !location.name.starts_with('<')) continue;
    const std::string origin = "created at " + printable(to_string(location.created));
    if (!rows.empty() && rows.back()[1] == origin && rows.back()[0].size() < longest_name_list) {
      rows.back()[0] += ", " + printable(location.name);
    } else {
      rows.push_back({printable(location.name), origin});
    }
  }
  return align_table(rows, "  ");
}

}  // namespace
}  // namespace detail

std::string to_text(const failure& failed, const report_options& options) {
  std::string text = detail::printable_lines(detail::headline(failed, options), "  ");
  const auto add_paragraph = [&](const std::string& paragraph) {
    if (!paragraph.empty()) text += '\n' + paragraph;
  };
  const detail::trace_view view = detail::view_of(failed, options);
  if (!view.steps.empty()) add_paragraph(detail::step_table(view) + detail::key_to_marks(view));
  if (options.places) add_paragraph(detail::location_legend(view, failed.trace));
  if (!view.why.empty()) add_paragraph("  Why: " + detail::printable(view.why) + '\n');
  if (options.places && !failed.replay.empty()) {
    add_paragraph(fmt::format(
        "{}  {}\n",
        view.is_abridged ? "  To replay it (add --every-step for the steps that are left out):\n"
                         : "",
        detail::command_to_paste(options.program, "replay " + failed.replay)));
  }
  return text;
}

}  // namespace fencepost
