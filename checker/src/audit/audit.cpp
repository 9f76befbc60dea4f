#include "audit/audit.hpp"

#include <algorithm>

#include "runtime/sites.hpp"

#include "audit/proved_sites.hpp"

namespace fencepost::audit {
namespace {

// A model that does not hold as written cannot be rerun. Unless its search came to its end, which
// a vacuous one's did, it may also reach sites that it was not seen to reach.
const surveyed_model* unsettled_model_for(const site& audited,
                                          const std::vector<surveyed_model>& models) {
  const surveyed_model* found = nullptr;
  for (const surveyed_model& each : models) {
    if (each.holds()) continue;
    if (each.found.sites.contains(audited.key)) return &each;
    if (found == nullptr && each.found.verdict != verdict::vacuous) found = &each;
  }
  return found;
}

bool is_run_by_sound_model(const site& audited, const std::vector<surveyed_model>& models) {
  return std::any_of(models.begin(), models.end(), [&](const surveyed_model& each) {
    return each.holds() && audited.executions.contains(each.name());
  });
}

const weakening* find_outcome(const audited_site& audited, outcome wanted) {
  const auto found = std::find_if(audited.weakenings.begin(), audited.weakenings.end(),
                                  [&](const weakening& each) { return each.outcome == wanted; });
  return found == audited.weakenings.end() ? nullptr : &*found;
}

// An order below one that failed is not worth a search.
std::vector<std::memory_order> orders_to_try(const audited_site& audited) {
  std::vector<std::memory_order> orders;
  if (!audited.passed) return orders;
  if (audited.weakenings.empty()) return steps_down(audited.key.order, audited.key.access);
  if (audited.executions.empty()) return orders;
  orders = steps_down(audited.weakenings.back().order, audited.key.access);
  const bool all_survived =
      std::all_of(audited.weakenings.begin(), audited.weakenings.end(),
                  [](const weakening& each) { return each.outcome == outcome::survives; });
  return all_survived ? orders : std::vector<std::memory_order>{};
}

// Takes every site one level further down. False if there was nothing left to try.
bool weaken_further(report& audited, const search_settings& settings) {
  std::vector<order_changes> changes;
  std::vector<audited_site*> owners;
  for (audited_site& each : audited.sites) {
    for (const std::memory_order order : orders_to_try(each)) {
      changes.push_back({{each.key, order}});
      owners.push_back(&each);
    }
  }
  std::vector<trial> trials = run_trials(audited.models, changes, settings);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    weakening tried{std::move(trials[i]), changes[i].begin()->second};
    const surveyed_model* unsettled = unsettled_model_for(*owners[i], audited.models);
    if (unsettled != nullptr && tried.outcome != outcome::fails) {
      tried = {{.outcome = outcome::undecided,
                .model = unsettled->name(),
                .reason = "as written, " + why_unsettled(*unsettled)},
               tried.order};
    }
    owners[i]->weakenings.push_back(std::move(tried));
  }
  return !trials.empty();
}

void settle_without_evidence(audited_site& audited, const std::vector<surveyed_model>& models) {
  audited.weakenings.clear();
  if (const surveyed_model* unsettled = unsettled_model_for(audited, models)) {
    audited.reason = "as written, " + why_unsettled(*unsettled);
    return;
  }
  audited.status = status::unreached;
  audited.reason = audited.passed ? "an operation is given it, but no complete execution applies "
                                    "it, as when a CAS never fails, or fails only inside spin_until"
                                  : "no model runs it";
}

void take_proof_from_library(audited_site& audited, scope wanted) {
  const bool counts_as_unreached =
      audited.status == status::unreached && wanted == scope::whole_program;
  if (audited.status != status::removable && !counts_as_unreached) return;
  const std::optional<proved_site> proved = proof_of(audited);
  if (!proved) return;
  audited.status = status::proved;
  audited.weakest = audited.key.order;
  audited.weakenings.clear();
  audited.proof = proved->link;
  audited.reason = "Fencepost's own ledger proves it, at docs/proofs/" + audited.proof;
}

void give_status(audited_site& audited, const std::vector<surveyed_model>& models) {
  // A site that runs only in executions that block is counted in none, yet may be needed.
  if (!is_run_by_sound_model(audited, models) && find_outcome(audited, outcome::fails) == nullptr) {
    return settle_without_evidence(audited, models);
  }
  std::memory_order weakest = audited.key.order;
  for (const weakening& each : audited.weakenings) {
    if (each.outcome == outcome::survives && is_weaker(each.order, weakest)) weakest = each.order;
  }
  if (weakest != audited.key.order) {
    audited.status = status::removable;
  } else if (const weakening* open = find_outcome(audited, outcome::undecided)) {
    audited.reason = open->reason;
    return;
  } else if (find_outcome(audited, outcome::load_buffering) != nullptr) {
    audited.status = status::load_buffering;
  } else {
    audited.status = audited.weakenings.empty() ? status::relaxed : status::needed;
  }
  audited.weakest = weakest;
}

}  // namespace

std::string_view to_string(status value) {
  constexpr std::array words{"needed",    "load-buffering", "relaxed",  "proved",
                             "removable", "unreached",      "undecided"};
  return words.at(static_cast<std::size_t>(value));
}

detail::standing standing_of(status value) {
  if (value == status::removable || value == status::unreached) return detail::standing::violated;
  return value == status::undecided ? detail::standing::inconclusive : detail::standing::holds;
}

detail::standing standing_of(const surveyed_model& model) {
  if (has_counterexample(model.found)) return detail::standing::violated;
  return model.holds() ? detail::standing::holds : detail::standing::inconclusive;
}

detail::standing report::overall() const {
  detail::standing worst = detail::standing::holds;
  if (models.empty()) worst = detail::standing::inconclusive;
  for (const surveyed_model& each : models) worst = std::max(worst, standing_of(each));
  for (const audited_site& each : sites) worst = std::max(worst, standing_of(each.status));
  return worst;
}

bool report::is_complete() const {
  return std::all_of(sites.begin(), sites.end(), [](const audited_site& each) {
    return each.status != status::undecided && find_outcome(each, outcome::undecided) == nullptr;
  });
}

std::size_t report::count(status wanted) const {
  return std::count_if(sites.begin(), sites.end(),
                       [&](const audited_site& each) { return each.status == wanted; });
}

std::vector<surveyed_model> survey_as_written(const std::vector<model>& models,
                                              const search_settings& settings) {
  std::vector<const model*> chosen;
  for (const model& each : models) {
    if (takes_part(each)) chosen.push_back(&each);
  }
  return survey(chosen, {}, settings);
}

std::vector<site> sites_in_scope(const std::vector<surveyed_model>& models, scope wanted) {
  return catalogue(models,
                   wanted == scope::whole_program ? detail::declared_sites() : declarations{});
}

report run(std::vector<surveyed_model> models, const std::vector<site>& sites, scope wanted,
           const search_settings& settings) {
  report audited{.models = std::move(models)};
  for (const site& each : sites) audited.sites.push_back({each});
  while (weaken_further(audited, settings)) {
  }
  for (audited_site& each : audited.sites) give_status(each, audited.models);
  for (audited_site& each : audited.sites) take_proof_from_library(each, wanted);
  if (wanted == scope::whole_program) return audited;
  const auto is_unreached = [](const audited_site& each) {
    return each.status == status::unreached;
  };
  for (const audited_site& each : audited.sites) {
    if (is_unreached(each)) audited.unapplied.push_back(each.name);
  }
  std::erase_if(audited.sites, is_unreached);
  return audited;
}

}  // namespace fencepost::audit
