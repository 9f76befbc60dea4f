#include "report/check_report.hpp"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "report/text.hpp"

namespace fencepost::detail {
namespace {

std::optional<disagreement> compare_engines(const result& exact, const named_result& relacy) {
  disagreement disputed{.model = relacy.name};
  for (const auto& seen : relacy.found.outcomes) {
    if (!exact.outcomes.contains(seen.first)) disputed.outcomes.push_back(seen.first);
  }
  if (relacy.found.failure) disputed.failure = relacy.found.failure->kind;
  if (disputed.outcomes.empty() && !disputed.failure) return std::nullopt;
  return disputed;
}

std::vector<disagreement> find_disagreements(const std::vector<named_result>& results) {
  std::map<std::string_view, const result*> exhausted;
  for (const auto& [name, found] : results) {
    if (found.engine == engine::rc11 && found.verdict == verdict::exhausted)
      exhausted[name] = &found;
  }
  std::vector<disagreement> all;
  for (const named_result& entry : results) {
    const auto exact = exhausted.find(entry.name);
    if (entry.found.engine != engine::relacy || exact == exhausted.end()) continue;
    if (auto disputed = compare_engines(*exact->second, entry)) all.push_back(std::move(*disputed));
  }
  return all;
}

}  // namespace

standing standing_of(const result& found) {
  if (found.verdict == verdict::incomplete || found.verdict == verdict::vacuous) {
    return standing::inconclusive;
  }
  return found.ok || found.verdict == verdict::skipped ? standing::holds : standing::violated;
}

std::string explain(const disagreement& disputed) {
  std::string text = "rc11 exhausted the model, yet only Relacy saw these:\n";
  if (disputed.failure) text += fmt::format("a failure of kind {}\n", to_string(*disputed.failure));
  for (const std::string& outcome : disputed.outcomes) {
    text += fmt::format("the outcome \"{}\"\n", printable(outcome));
  }
  return text +
         "That is a fault in one of the engines, or one of Relacy's known errors, such as a "
         "forbidden outcome around seq_cst fences.";
}

check_report::check_report(std::vector<named_result> all)
    : results(std::move(all)), disagreements(find_disagreements(results)) {}

standing check_report::standing_of(const named_result& entry) const {
  const bool disputed =
      entry.found.engine == engine::relacy &&
      std::any_of(disagreements.begin(), disagreements.end(),
                  [&](const disagreement& each) { return each.model == entry.name; });
  return disputed ? standing::inconclusive : detail::standing_of(entry.found);
}

standing check_report::overall() const {
  standing worst = anything_ran() ? standing::holds : standing::inconclusive;
  for (const named_result& entry : results) worst = std::max(worst, standing_of(entry));
  return worst;
}

bool check_report::anything_ran() const {
  return std::any_of(results.begin(), results.end(), [](const named_result& entry) {
    return entry.found.verdict != verdict::skipped;
  });
}

}  // namespace fencepost::detail
