// A weaker order only adds executions. So an order that fails beside some others fails beside any
// weaker ones, and one pass over the sites leaves a set that cannot be lowered.
#include "audit/advice.hpp"

#include <algorithm>
#include <tuple>

namespace fencepost::audit {
namespace {

template <class Sites>
std::vector<change> list_changes(const Sites& sites, const order_changes& changes) {
  std::vector<change> listed;
  for (const site& each : sites) {
    const auto found = changes.find(each.key);
    if (each.passed && found != changes.end()) listed.push_back({each, found->second});
  }
  std::stable_sort(listed.begin(), listed.end(), [](const change& a, const change& b) {
    const source_place& one = a.changed.place;
    const source_place& other = b.changed.place;
    return std::tie(one.file, one.line) < std::tie(other.file, other.line);
  });
  return listed;
}

order_changes with_order(order_changes changes, const site_key& key, std::memory_order order) {
  changes[key] = order;
  if (order == key.order) changes.erase(key);
  return changes;
}

bool all_hold(const std::vector<surveyed_model>& models) {
  return std::all_of(models.begin(), models.end(),
                     [](const surveyed_model& each) { return each.holds(); });
}

bool any_fails(const std::vector<surveyed_model>& models) {
  return std::any_of(models.begin(), models.end(),
                     [](const surveyed_model& each) { return has_counterexample(each.found); });
}

detail::standing finished_or_not(const advice& given, const std::vector<surveyed_model>& models) {
  return given.minimal && all_hold(models) ? detail::standing::holds
                                           : detail::standing::inconclusive;
}

std::vector<const model*> models_of(const std::vector<surveyed_model>& surveyed) {
  std::vector<const model*> models;
  models.reserve(surveyed.size());
  for (const surveyed_model& each : surveyed) models.push_back(each.searched);
  return models;
}

// Adds every site that these searches met, and says whether any was new. An order that is illegal
// where it stands is left alone: that is a mistake of another kind.
bool raise_to_seq_cst(order_changes& changes, const std::vector<surveyed_model>& models) {
  const std::size_t before = changes.size();
  for (const surveyed_model& each : models) {
    for (const auto& [key, use] : each.found.sites) {
      if (key.order != std::memory_order_seq_cst && is_legal(key.order, key.access)) {
        changes[key] = std::memory_order_seq_cst;
      }
    }
  }
  return changes.size() > before;
}

// Lowers a set of orders under which the models hold, towards the orders as written.
class repair_search {
 public:
  repair_search(order_changes changes, std::vector<surveyed_model> holding,
                const search_settings& settings)
      : changes_(std::move(changes)), holding_(std::move(holding)), settings_(settings) {}

  // Whole sites are given back first, so that few lines change.
  void lower_all() {
    for (const auto& entry : order_changes(changes_)) adopt(entry.first, entry.first.order);
    for (const auto& [key, raised] : order_changes(changes_)) {
      for (const std::memory_order order : legal_orders(key.access)) {
        if (is_weaker(key.order, order) && is_weaker(order, raised) && adopt(key, order)) break;
      }
    }
  }

  const order_changes& changes() const { return changes_; }
  const std::vector<surveyed_model>& results() const { return holding_; }
  bool all_finished() const { return all_finished_; }

 private:
  bool adopt(const site_key& key, std::memory_order order) {
    order_changes lowered = with_order(changes_, key, order);
    std::vector<surveyed_model> affected;
    std::vector<surveyed_model> others;
    for (const surveyed_model& each : holding_) {
      (each.found.sites.contains(key) ? affected : others).push_back(each);
    }
    affected = survey(models_of(affected), lowered, settings_);
    if (!all_hold(affected)) {
      all_finished_ = all_finished_ && any_fails(affected);
      return false;
    }
    changes_ = std::move(lowered);
    holding_ = std::move(others);
    holding_.insert(holding_.end(), affected.begin(), affected.end());
    return true;
  }

  order_changes changes_;
  std::vector<surveyed_model> holding_;
  const search_settings& settings_;
  bool all_finished_ = true;
};

}  // namespace

advice suggest(const report& audited, const search_settings& settings) {
  order_changes changes;
  bool minimal = audited.is_complete();
  for (const audited_site& each : audited.sites) {
    if (each.status != status::removable) continue;
    std::vector<weakening> candidates = each.weakenings;
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const auto& a, const auto& b) { return is_weaker(a.order, b.order); });
    for (const weakening& alone : candidates) {
      const order_changes wider = with_order(changes, each.key, alone.order);
      const bool known = alone.outcome != outcome::survives || changes.empty();
      const outcome together =
          known ? alone.outcome : run_trials(audited.models, {wider}, settings).front().outcome;
      minimal = minimal && together != outcome::undecided;
      if (together != outcome::survives) continue;
      changes = wider;
      break;
    }
  }
  return {list_changes(audited.sites, changes), minimal};
}

detail::standing standing_of(const advice& suggested, const report& audited) {
  if (any_fails(audited.models)) return detail::standing::violated;
  detail::standing worst = finished_or_not(suggested, audited.models);
  if (audited.models.empty()) worst = detail::standing::inconclusive;
  for (const audited_site& each : audited.sites) worst = std::max(worst, standing_of(each.status));
  return worst;
}

bool rules_out_repair(const result& found) {
  return found.failure && !found.failure->replay.empty();
}

detail::standing repair_report::overall() const {
  for (const surveyed_model& each : beyond_repair) {
    if (rules_out_repair(each.found)) return detail::standing::violated;
  }
  return finished_or_not(mended, beyond_repair);
}

repair_report repair(const std::vector<model>& models, const search_settings& settings) {
  repair_report found{.as_written = survey_as_written(models, settings)};
  std::vector<surveyed_model> failing;
  std::vector<surveyed_model> holding;
  for (const surveyed_model& each : found.as_written) {
    if (has_counterexample(each.found)) {
      failing.push_back(each);
    } else {
      (each.holds() ? holding : found.beyond_repair).push_back(each);
    }
  }

  // A search that fails stops early, so each round may meet sites that the last did not.
  order_changes strongest;
  std::vector<surveyed_model> seen = failing;
  while (raise_to_seq_cst(strongest, failing)) {
    failing = survey(models_of(failing), strongest, settings);
    seen.insert(seen.end(), failing.begin(), failing.end());
  }
  std::vector<surveyed_model> mendable;
  for (const surveyed_model& each : failing) {
    (each.holds() ? mendable : found.beyond_repair).push_back(each);
  }

  repair_search search(strongest, mendable, settings);
  search.lower_all();
  found.mended = {list_changes(catalogue(seen, {}), search.changes()), search.all_finished()};
  found.as_mended = search.results();
  // A stronger order cannot make a model fail, but it can make one vacuous.
  if (!search.changes().empty()) holding = survey(models_of(holding), search.changes(), settings);
  for (const surveyed_model& each : holding) {
    (each.holds() ? found.as_mended : found.beyond_repair).push_back(each);
  }
  return found;
}

}  // namespace fencepost::audit
