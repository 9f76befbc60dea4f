#include "ledger/reasons.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ledger/markdown.hpp"
#include "report/text.hpp"

namespace fencepost::ledger {
namespace {

using citation = std::function<std::string(const std::string&)>;

std::string outcome_of(const weakening_entry& tried) {
  static const std::map<std::string, std::string> by_kind{
      {"check", "fails a check"},
      {"data-race", "has a data race"},
      {"use-after-destroy", "uses an object that is gone"},
      {"deadlock", "deadlocks"},
      {"livelock", "spins for ever"},
      {"crash", "crashes"}};
  if (tried.outcome == "load-buffering") return "gains a load-buffering race";
  const auto found = by_kind.find(tried.kind);
  return found != by_kind.end() ? found->second : "fails with " + prose(tried.kind);
}

// Its own suite's first model stands for the rest.
std::string models_of(const site_entry& site, const citation& cite) {
  if (site.models.empty()) return "no model";
  const auto own = std::ranges::find_if(
      site.models, [&](const use_entry& each) { return each.model.starts_with(site.suite + '.'); });
  const std::string first = cite((own != site.models.end() ? *own : site.models.front()).model);
  return site.models.size() == 1
             ? first
             : first + " and " + detail::counted(site.models.size() - 1, "other model");
}

}  // namespace

std::string reason_for(const site_entry& site, const citation& cite) {
  const std::string name = code(site.name);
  const std::string alone = site.in_parallel ? "" : " No model runs it inside `parallel`.";
  if (site.status == "relaxed") {
    return fmt::format("{} is relaxed, which is enough for the claims of {}.{}", name,
                       models_of(site, cite), alone);
  }
  if (site.status == "removable") {
    return fmt::format("{} is {}, but {} is enough for the claims of {}.{}", name, site.order,
                       site.weakest, models_of(site, cite), alone);
  }
  if (site.status == "proved")
    return fmt::format("{} is {}, as Fencepost's own ledger proves.", name, site.order);
  if (site.weakenings.empty())
    return fmt::format("{} has no evidence: {}.", name, prose(site.reason));
  std::vector<std::string> steps;
  for (const weakening_entry& each : site.weakenings) {
    steps.push_back(fmt::format("with {}, {} {}", each.order, cite(each.model), outcome_of(each)));
  }
  return fmt::format("{} must be {}: {}.", name, site.order, fmt::join(steps, "; "));
}

}  // namespace fencepost::ledger
