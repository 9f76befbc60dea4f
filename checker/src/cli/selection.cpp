#include "cli/selection.hpp"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>

#include "cli/bounds.hpp"
#include "cli/command.hpp"
#include "report/suggestions.hpp"

namespace fencepost::cli {
namespace {

bool matches(const std::string& filter, const std::string& name) {
  return filter == name || fnmatch(filter.c_str(), name.c_str(), 0) == 0;
}

bool matches_any(const std::string& filter, const std::vector<model>& models) {
  return std::any_of(models.begin(), models.end(),
                     [&](const model& each) { return matches(filter, each.name); });
}

void require_distinct_names(const std::vector<model>& sorted) {
  const auto twin =
      std::adjacent_find(sorted.begin(), sorted.end(),
                         [](const model& a, const model& b) { return a.name == b.name; });
  if (twin == sorted.end()) return;
  throw usage_error(fmt::format("two models are named '{}': at {} and at {}", twin->name,
                                to_string(twin[0].place), to_string(twin[1].place)));
}

void require_match(const std::string& filter, const std::vector<model>& models) {
  if (matches_any(filter, models)) return;
  std::string advice = detail::mention_of("list") + " shows their names";
  for (const std::string& wider : {"*" + filter + "*", filter + ".*"}) {
    if (!filter.empty() && matches_any(wider, models)) advice = fmt::format("try '{}'", wider);
  }
  throw usage_error(fmt::format("no model matches '{}'; {}", filter, advice));
}

}  // namespace

bool is_selected(const std::string& name, const std::vector<std::string>& filters) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return matches(filter, name);
         });
}

std::vector<model> select_models(const std::vector<std::string>& filters) {
  std::vector<model> models = registered_models();
  if (models.empty()) {
    throw usage_error(
        "this program has no models; link the files that use FENCEPOST_MODEL into it directly, "
        "not through a static library");
  }
  require_distinct_names(models);
  for (model& each : models) apply_given_bounds(each.options);
  if (filters.empty()) return models;
  for (const std::string& filter : filters) require_match(filter, models);
  std::erase_if(models, [&](const model& candidate) {
    return std::none_of(filters.begin(), filters.end(),
                        [&](const std::string& filter) { return matches(filter, candidate.name); });
  });
  return models;
}

}  // namespace fencepost::cli
