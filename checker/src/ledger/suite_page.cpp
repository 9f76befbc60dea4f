#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fencepost/report.hpp>

#include "ledger/markdown.hpp"
#include "ledger/pages.hpp"
#include "report/text.hpp"
#include "report/trace_view.hpp"

namespace fencepost::ledger {
namespace {

using detail::counted;

std::string saw_cell(const detail::shown_step& shown) {
  std::vector<std::string> parts;
  if (shown.source != 0) {
    parts.push_back(fmt::format("step {}", shown.source));
  } else if (detail::has_known_source(shown.step)) {
    parts.emplace_back("initial");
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

std::string counterexample_text(failure failed, const std::string& model) {
  failed.summary = model;  // the graph's title; the summary itself stands above the table
  const report_options options{.places = false};
  const detail::trace_view view = detail::view_of(failed, options);
  if (view.steps.empty()) return "";
  std::vector<markdown_row> rows{{"step"}};
  for (const int thread : view.threads) rows[0].push_back(detail::thread_title(thread));
  rows[0].insert(rows[0].end(), {"saw", "site"});
  int previous = 0;
  for (const detail::shown_step& shown : view.steps) {
    if (shown.number != previous + 1) rows.emplace_back(rows[0].size(), "...");
    rows.push_back(step_cells(shown, view.threads));
    previous = shown.number;
  }
  return fmt::format("\n{}\n```mermaid\n{}```\n", markdown_table(rows),
                     to_mermaid(failed, options));
}

std::string search_cell(const model_entry& model, const search_entry& search) {
  if (search.verdict == "skipped") return search.verdict;
  std::string verdict = search.verdict;
  if (verdict == "failed") verdict = "failed as expected";
  if (verdict == "bounded" && model.relacy_preemptions) {
    verdict += " to " + counted(*model.relacy_preemptions, "preemption");
  }
  return fmt::format("{}, {}", verdict, counted(search.executions, "execution"));
}

bool is_exhausted_by_rc11(const model_entry& model) {
  return std::any_of(model.searches.begin(), model.searches.end(), [](const search_entry& each) {
    return each.engine == "rc11" && each.verdict == "exhausted";
  });
}

class page_writer {
 public:
  page_writer(const evidence& compiled, const std::string& suite)
      : compiled_(compiled), suite_(suite), file_(page_of(suite)) {
    for (const model_entry& each : compiled.recorded.models) {
      model_links_[each.name] = page_of(each.suite) + '#' + model_anchor(each.name);
    }
    for (const site_entry& each : compiled.recorded.sites) site_links_[each.name] = each.link;
  }

  std::string page() const {
    std::vector<markdown_row> contents{{"site", "access", "order", "status"}};
    std::string sites;
    for (const site_entry& each : compiled_.recorded.sites) {
      if (each.suite != suite_) continue;
      contents.push_back({link(site_links_, each.name), each.access, each.order, each.status});
      sites += site_section(each);
    }
    std::string models;
    for (const model_entry& each : compiled_.recorded.models) {
      if (each.suite == suite_) models += model_section(each);
    }
    return fmt::format("{}\n\n# Proofs: {}\n\nThe [index]({}) explains the terms.\n{}{}{}",
                       page_mark(file_), code(suite_), index_file,
                       sites.empty() ? "" : '\n' + markdown_table(contents),
                       models.empty() ? "" : "\n## Models\n" + models,
                       sites.empty() ? "" : "\n## Sites\n" + sites);
  }

 private:
  using link_map = std::map<std::string, std::string>;

  std::string link(const link_map& links, const std::string& name) const {
    const auto found = links.find(name);
    if (found == links.end()) return code(name);
    std::string_view target = found->second;
    if (target.starts_with(file_ + '#')) target.remove_prefix(file_.size());
    return fmt::format("[{}]({})", code(name), target);
  }

  std::string race_list(const std::vector<race_entry>& races) const {
    std::vector<std::string> pairs;
    pairs.reserve(races.size());
    for (const auto& [read, write] : races) {
      pairs.push_back(fmt::format("the read at {} with the write at {}", link(site_links_, read),
                                  link(site_links_, write)));
    }
    return races.empty() ? "none" : fmt::format("{}", fmt::join(pairs, "; "));
  }

  std::string model_section(const model_entry& model) const {
    std::string text = fmt::format("\n<a id=\"{}\"></a>\n\n### {}\n\n- Claim: {}\n",
                                   model_anchor(model.name), code(model.name), prose(model.claim));
    if (!model.expect.empty()) text += fmt::format("- It must fail with: {}\n", model.expect);
    text += "- Bounds: ";
    if (is_exhausted_by_rc11(model)) {
      text += fmt::format("{}, {}, ", counted(model.threads, "thread"),
                          counted(model.operations, "atomic operation"));
    }
    text += counted(model.spurious, "spurious failure") + " per thread\n";
    if (!model.memory_model.empty()) text += "- Memory model: " + model.memory_model + '\n';
    for (const std::string& each : model.assumptions)
      text += "- Assumed: " + code("--" + each) + '\n';
    for (const search_entry& each : model.searches) {
      text += fmt::format("- {}: {}\n", each.engine, search_cell(model, each));
    }
    if (!is_exhausted_by_rc11(model) || model.memory_model != "rc11") return text;
    return text + "- Load-buffering races: " + race_list(model.load_buffering_races) + '\n';
  }

  std::string partner_line(std::string_view title, const std::vector<std::string>& names) const {
    std::vector<std::string> links;
    links.reserve(names.size());
    for (const std::string& name : names) links.push_back(link(site_links_, name));
    return links.empty() ? "" : fmt::format("- {}: {}\n", title, fmt::join(links, ", "));
  }

  std::string use_list(const site_entry& site) const {
    if (site.models.empty()) return "";
    std::string text =
        site.in_parallel ? "\nRun by:\n\n" : "\nRun, never inside `parallel`, by:\n\n";
    for (const auto& [model, executions] : site.models) {
      text +=
          fmt::format("- {}, {}\n", link(model_links_, model), counted(executions, "execution"));
    }
    return text;
  }

  std::string weakening_section(const site_entry& site, const weakening_entry& tried) const {
    const std::string opening = fmt::format("\n**With {}**, ", tried.order);
    const std::string model = link(model_links_, tried.model);
    if (tried.outcome == "survives") return opening + "every model holds.\n";
    if (tried.outcome == "load-buffering") {
      return opening + fmt::format("every model holds, but {} gains a load-buffering race: {}.\n",
                                   model, race_list(tried.load_buffering_races));
    }
    return opening +
           fmt::format("{} fails with {}: {}\n", model, tried.kind, prose_lines(tried.summary)) +
           counterexample_text(compiled_.counterexamples.at({site.name, tried.order}), tried.model);
  }

  std::string site_section(const site_entry& site) const {
    std::string text =
        fmt::format("\n<a id=\"{}\"></a>\n\n### {}\n\n- Order: **{}**{}\n- Status: **{}**",
                    site_anchor(site.name), code(site.name), site.order,
                    site.access.empty() ? "" : " (" + site.access + ')', site.status);
    if (site.status == "removable") text += fmt::format("; {} is enough", site.weakest);
    if (!site.reason.empty()) text += "; " + prose(site.reason);
    text += '\n' + partner_line("Releases to", site.releases_to) +
            partner_line("Acquires from", site.acquires_from);
    for (const weakening_entry& each : site.weakenings) text += weakening_section(site, each);
    return text + use_list(site);
  }

  const evidence& compiled_;
  std::string suite_;
  std::string file_;
  link_map model_links_;
  link_map site_links_;
};

}  // namespace

std::string suite_page(const evidence& compiled, const std::string& suite) {
  return page_writer(compiled, suite).page();
}

}  // namespace fencepost::ledger
