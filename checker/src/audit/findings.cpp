#include "audit/findings.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "audit/wording.hpp"
#include "report/result_text.hpp"
#include "report/text.hpp"

namespace fencepost::audit {
namespace {

using detail::finding;
using detail::severity;

severity severity_of(detail::standing standing) {
  if (standing == detail::standing::holds) return severity::passed;
  return standing == detail::standing::violated ? severity::violation : severity::inconclusive;
}

// The last step on each line that has an order or is to blame: a weakened order is among them.
std::vector<trace_step> telling_steps(const trace& whole) {
  constexpr std::size_t most = 20;
  std::vector<trace_step> steps;
  // NOLINTNEXTLINE(modernize-loop-convert): clang 14 cannot compile libstdc++'s views.
  for (auto step = whole.steps.rbegin(); step != whole.steps.rend(); ++step) {
    const bool listed = std::any_of(steps.begin(), steps.end(), [&](const trace_step& other) {
      return other.place == step->place;
    });
    const bool telling = step->culprit || step->order;
    if (telling && !listed && detail::is_in_a_file(step->place) && steps.size() < most) {
      steps.push_back(*step);
    }
  }
  return steps;
}

finding search_finding(const model& searched, const result& found, detail::standing standing,
                       const report_options& options) {
  finding made{.group = std::string(to_string(found.engine)),
               .name = searched.name,
               .severity = severity_of(standing),
               .rule = std::string(to_string(found.verdict)),
               .message = found.message,
               .place = searched.place,
               .seconds = found.seconds};
  if (found.verdict == verdict::skipped) made.severity = severity::skipped;
  if (made.severity == severity::violation) made.rule = "expected-failure";
  if (made.severity == severity::passed && !found.load_buffering_races.empty()) {
    made.severity = severity::warning;
    made.rule = "load-buffering-race";
    made.message = detail::describe_race(*found.load_buffering_races.begin());
  }
  if (found.failure && !found.ok) {
    made.rule = to_string(found.failure->kind);
    made.message = fmt::format("{}: {}", made.rule, found.failure->summary);
    if (detail::is_in_a_file(found.failure->place)) made.place = found.failure->place;
    made.related = telling_steps(found.failure->trace);
    made.model_place = searched.place;
  }
  if (made.severity != severity::passed) made.detail = to_text(found, options);
  made.message = detail::printable(searched.name + ": " + made.message);
  return made;
}

// A site that never ran has no known line. A missing model belongs beside those named like it.
source_place nearest_model(const std::string& name, const std::vector<surveyed_model>& models) {
  const auto likeness = [&](const surveyed_model& each) {
    return std::mismatch(name.begin(), name.end(), each.name().begin(), each.name().end()).first;
  };
  const auto nearest =
      std::max_element(models.begin(), models.end(),
                       [&](const auto& a, const auto& b) { return likeness(a) < likeness(b); });
  return nearest == models.end() ? source_place{} : nearest->searched->place;
}

finding site_finding(const audited_site& audited, const std::vector<surveyed_model>& models,
                     const report_options& options) {
  finding made{.group = "sites",
               .name = audited.name,
               .severity = severity_of(standing_of(audited.status)),
               .rule = std::string(to_string(audited.status)),
               .message = detail::printable(fmt::format(
                   "{} ({}) is {}: {}", audited.name, fencepost::to_string(audited.key.order),
                   to_string(audited.status), evidence_of(audited))),
               .place = detail::is_in_a_file(audited.place) ? audited.place
                                                            : nearest_model(audited.name, models)};
  for (const surveyed_model& each : models) {
    if (!audited.executions.contains(each.name())) continue;
    made.model_place = each.searched->place;
    break;
  }
  if (audited.status == status::load_buffering) made.severity = severity::warning;
  if (made.severity != severity::passed) {
    made.detail = site_text(audited, options) + memory_model_line(models);
  }
  return made;
}

}  // namespace

std::vector<finding> findings_of(const detail::check_report& checked,
                                 const std::vector<model>& models, const report_options& options) {
  std::vector<finding> findings;
  for (const detail::named_result& entry : checked.results) {
    const auto searched = std::find_if(models.begin(), models.end(),
                                       [&](const model& each) { return each.name == entry.name; });
    findings.push_back(search_finding(*searched, entry.found, checked.standing_of(entry), options));
    for (const detail::disagreement& disputed : checked.disagreements) {
      if (disputed.model != entry.name || entry.found.engine != engine::relacy) continue;
      findings.back().rule = "engines-disagree";
      findings.back().message = detail::printable(entry.name) + ": the engines disagree";
      findings.back().detail.insert(0, detail::printable_lines(explain(disputed), "  "));
    }
  }
  return findings;
}

std::vector<finding> findings_of(const report& audited, const report_options& options) {
  std::vector<finding> findings;
  findings.reserve(audited.models.size() + audited.sites.size());
  for (const surveyed_model& each : audited.models) {
    findings.push_back(search_finding(*each.searched, each.found, standing_of(each), options));
  }
  for (const audited_site& each : audited.sites) {
    findings.push_back(site_finding(each, audited.models, options));
  }
  return findings;
}

}  // namespace fencepost::audit
