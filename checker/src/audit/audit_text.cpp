#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "audit/wording.hpp"
#include "report/coverage.hpp"
#include "report/suggestions.hpp"
#include "report/text.hpp"

namespace fencepost::audit {
namespace {

using detail::counted;
using detail::printable;

std::uint64_t total_executions(const site& run) {
  std::uint64_t total = 0;
  for (const auto& entry : run.executions) total += entry.second;
  return total;
}

std::string coverage_of(const site& run) {
  return fmt::format("{} of {}{}", counted(total_executions(run), "execution"),
                     counted(run.executions.size(), "model"),
                     run.in_parallel ? "" : ", never inside parallel");
}

std::string describe_weakening(const weakening& tried) {
  const std::string_view order = fencepost::to_string(tried.order);
  if (tried.counterexample) {
    return fmt::format("with {}, {} fails ({})", order, tried.model,
                       to_string(tried.counterexample->kind));
  }
  if (tried.outcome == outcome::undecided) {
    return fmt::format("with {}, it is undecided: {}", order, tried.reason);
  }
  if (tried.outcome == outcome::survives) return fmt::format("with {}, every model holds", order);
  const load_buffering_race& race = *tried.added_races.begin();
  return fmt::format("with {}, {} gains a load-buffering race between {} and {}", order,
                     tried.model, race.read, race.write);
}

std::string site_heading(const audited_site& audited) {
  const std::string what = audited.passed ? fmt::format(" {} at {}", to_string(audited.key.access),
                                                        to_string(audited.place))
                                          : "";
  return printable(fmt::format("--- {} ({}{}): {}", audited.name,
                               fencepost::to_string(audited.key.order), what,
                               to_string(audited.status))) +
         '\n';
}

std::string name_list(std::string_view title, const std::set<std::string>& names) {
  if (names.empty()) return "";
  return printable(fmt::format("{} {}", title, fmt::join(names, ", "))) + '\n';
}

std::string site_facts(const audited_site& audited) {
  std::string text = site_heading(audited);
  if (audited.weakenings.empty() && !audited.reason.empty()) {
    text += printable(audited.reason) + '\n';
  }
  for (const weakening& each : audited.weakenings) {
    text += printable(describe_weakening(each)) + '\n';
  }
  if (audited.executions.empty()) return text;
  std::vector<detail::table_row> rows;
  for (const auto& [model, count] : audited.executions) {
    rows.push_back({printable(model), detail::with_commas(count)});
  }
  return text + fmt::format("run by {}:\n", coverage_of(audited)) + detail::align_table(rows, "  ");
}

std::string audit_conclusion(const report& audited) {
  if (audited.models.empty()) {
    return "INCONCLUSIVE: no model takes part; each has .expect, or is not for rc11.\n";
  }
  const detail::standing overall = audited.overall();
  if (overall == detail::standing::holds) return "OK\n";
  std::vector<std::string> names;
  for (const surveyed_model& each : audited.models) {
    if (standing_of(each) == overall) names.push_back(printable(each.name()));
  }
  for (const audited_site& each : audited.sites) {
    if (standing_of(each.status) == overall) names.push_back(printable(each.name));
  }
  return fmt::format("{}: {}\n", overall == detail::standing::violated ? "FAILED" : "INCONCLUSIVE",
                     fmt::join(names, ", "));
}

}  // namespace

std::string evidence_of(const audited_site& audited) {
  if (!audited.weakest || audited.status == status::proved) return audited.reason;
  if (audited.status == status::relaxed)
    return "no model fails; it runs in " + coverage_of(audited);
  if (audited.status == status::removable) {
    return fmt::format("{} is enough; it runs in {}", fencepost::to_string(*audited.weakest),
                       coverage_of(audited));
  }
  std::vector<std::string> steps;
  steps.reserve(audited.weakenings.size());
  for (const weakening& each : audited.weakenings) steps.push_back(describe_weakening(each));
  return fmt::format("{}", fmt::join(steps, "; "));
}

std::string site_text(const audited_site& audited, const report_options& options) {
  std::string text = site_facts(audited) + name_list("releases to", audited.releases_to) +
                     name_list("acquires from", audited.acquires_from);
  for (const weakening& each : audited.weakenings) {
    if (!each.counterexample) continue;
    text += fmt::format("\n{}:\n{}", printable(describe_weakening(each)),
                        to_text(*each.counterexample, options));
  }
  return text;
}

std::string site_table(const report& audited) {
  if (audited.sites.empty()) return "";
  std::vector<detail::table_row> rows{{"site", "order", "status", "evidence"}};
  for (const audited_site& each : audited.sites) {
    rows.push_back({printable(each.name), std::string(fencepost::to_string(each.key.order)),
                    std::string(to_string(each.status)), printable(evidence_of(each))});
  }
  return detail::align_table(rows, "");
}

std::string unsettled_models_text(const report& audited, const report_options& options) {
  std::string text;
  for (const surveyed_model& each : audited.models) {
    if (each.holds()) continue;
    const result& found = each.found;
    text +=
        fmt::format("\n--- {}: {} as written\n{}", printable(each.name()), to_string(found.verdict),
                    found.failure ? to_text(*found.failure, options)
                                  : detail::printable_lines(detail::shortfall_of(found), "  "));
  }
  return text;
}

std::string site_findings(const report& audited, std::string_view same_options) {
  std::string text;
  for (const audited_site& each : audited.sites) {
    if (each.status == status::removable || each.status == status::load_buffering) {
      text += '\n' + site_facts(each);
    }
  }
  if (audited.count(status::removable) > 0) {
    text += fmt::format(
        "\nA removable site has too strong an order, or lacks the model that needs it. Sites that\n"
        "are removable one by one may not be together: {} checks a whole set.\n",
        detail::mention_of(fmt::format("audit --suggest{}", same_options)));
  }
  if (!audited.unapplied.empty()) {
    text += '\n' + name_list("note: no complete execution of these models applies",
                             {audited.unapplied.begin(), audited.unapplied.end()});
  }
  return text;
}

std::string memory_model_line(const std::vector<surveyed_model>& models) {
  const std::string sentence = memory_models_of(models).sentence();
  return sentence.empty() ? "" : sentence + '\n';
}

std::string summary_text(const report& audited) {
  std::uint64_t executions = 0;
  std::set<std::string_view> memories;
  for (const surveyed_model& each : audited.models) {
    executions += each.found.executions;
    memories.insert(each.found.memory);
  }
  std::string counts;
  for (const status each : all_statuses) {
    if (const std::size_t count = audited.count(each); count > 0) {
      counts += fmt::format("{} {} {}", counts.empty() ? ":" : ",", count, to_string(each));
    }
  }
  std::string text =
      fmt::format("{}, {}; {}{}.\n", counted(audited.models.size(), "model"),
                  counted(executions, "execution"), counted(audited.sites.size(), "site"), counts);
  if (const std::string used = memory_models_of(audited.models).sentence(); !used.empty()) {
    text += used + ' ';
  }
  if (!memories.empty()) {
    text += fmt::format("Memory checked for races: {}.\n", fmt::join(memories, ", "));
  }
  return text + audit_conclusion(audited);
}

}  // namespace fencepost::audit
