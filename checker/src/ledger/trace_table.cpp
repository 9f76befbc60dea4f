#include "ledger/trace_table.hpp"

#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fencepost/report.hpp>

#include "ledger/markdown.hpp"
#include "report/trace_view.hpp"

namespace fencepost::ledger {
namespace {

std::string saw_cell(const detail::shown_step& shown) {
  std::vector<std::string> parts;
  if (shown.source != 0) {
    parts.push_back(fmt::format("step {}", shown.source));
  } else if (!shown.saw.empty()) {
    parts.push_back(shown.saw);
  }
  if (shown.step.stale) parts.emplace_back("*stale*");
  if (shown.step.synchronises) parts.emplace_back("*sync*");
  if (shown.overtakes != 0) parts.push_back(fmt::format("*overtakes* step {}", shown.overtakes));
  for (const int write : shown.passed_by) parts.push_back(fmt::format("passed by step {}", write));
  return fmt::format("{}", fmt::join(parts, ", "));
}

markdown_row step_cells(const detail::shown_step& shown, const std::vector<int>& threads) {
  const std::string action =
      shown.step.culprit ? "<b>" + prose(shown.action) + "</b>" : prose(shown.action);
  markdown_row row{std::to_string(shown.number)};
  for (const int thread : threads) row.push_back(thread == shown.step.thread ? action : "");
  row.insert(row.end(), {saw_cell(shown), shown.where.empty() ? "" : code(shown.where)});
  return row;
}

}  // namespace

std::string counterexample_text(failure failed, const std::string& model) {
  failed.summary = model;  // the graph's title; the summary itself stands above the table
  const report_options options{.places = false};
  const detail::trace_view view = detail::view_of(failed, options);
  if (view.steps.empty()) return "";
  std::vector<markdown_row> rows{{"step"}};
  for (const int thread : view.threads) rows[0].push_back(detail::thread_title(thread));
  rows[0].insert(rows[0].end(), {"saw", "site"});
  for (const detail::shown_step& shown : view.steps) {
    if (!shown.folded.empty()) {
      rows.emplace_back(rows[0].size(), "");
      rows.back()[0] = "...";
      rows.back()[1] = "*" + shown.folded + "*";
    }
    rows.push_back(step_cells(shown, view.threads));
  }
  return fmt::format(
      "\n{}\n<details><summary>As a graph</summary>\n\n```mermaid\n{}```\n\n</details>\n",
      markdown_table(rows), to_mermaid(failed, options));
}

}  // namespace fencepost::ledger
