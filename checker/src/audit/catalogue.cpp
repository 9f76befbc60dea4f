#include "audit/catalogue.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace fencepost::audit {
namespace {

using site_map = std::map<site_key, site>;

void add_uses(site_map& sites, const surveyed_model& model) {
  for (const auto& [key, use] : model.found.sites) {
    const site fresh{.key = key, .passed = true, .named = use.named, .place = use.place};
    site& entry = sites.try_emplace(key, fresh).first->second;
    entry.in_parallel = entry.in_parallel || use.in_parallel;
    if (use.executions > 0 || use.while_waiting) entry.executions[model.name()] = use.executions;
  }
}

void add_declarations(site_map& sites, const declarations& declared) {
  std::set<declarations::value_type> passed;
  for (const auto& entry : sites) passed.emplace(entry.first.name, entry.first.order);
  for (const declarations::value_type& each : declared) {
    const site_key key{.name = each.first, .order = each.second};
    if (!passed.contains(each)) sites.emplace(key, site{.key = key});
  }
}

// Appends to each name that is not yet one site's alone.
template <class Suffix>
void qualify_shared_names(site_map& sites, Suffix suffix_of) {
  std::map<std::string, int> bearers;
  for (const auto& entry : sites) ++bearers[entry.second.name];
  for (auto& entry : sites) {
    if (bearers.at(entry.second.name) > 1) entry.second.name += suffix_of(entry.second);
  }
}

void give_names(site_map& sites) {
  for (auto& [key, entry] : sites) entry.name = key.name;
  qualify_shared_names(sites, [](const site& each) {
    return each.passed ? fmt::format("/{}", to_string(each.key.access)) : "";
  });
  qualify_shared_names(sites, [](const site& each) {
    return fmt::format("/{}", fencepost::to_string(each.key.order));
  });
  // A name as written may be the same as one that was qualified.
  std::set<std::string> taken;
  for (auto& entry : sites) {
    while (!taken.insert(entry.second.name).second) entry.second.name += '\'';
  }
}

}  // namespace

std::vector<site> catalogue(const std::vector<surveyed_model>& models,
                            const declarations& declared) {
  site_map sites;
  for (const surveyed_model& each : models) add_uses(sites, each);
  add_declarations(sites, declared);
  give_names(sites);
  for (const surveyed_model& each : models) {
    for (const auto& [release, acquire] : each.found.synchronisations) {
      sites.at(release).releases_to.insert(sites.at(acquire).name);
      sites.at(acquire).acquires_from.insert(sites.at(release).name);
    }
  }
  std::vector<site> sorted;
  sorted.reserve(sites.size());
  for (auto& entry : sites) sorted.push_back(std::move(entry.second));
  std::sort(sorted.begin(), sorted.end(),
            [](const site& a, const site& b) { return a.name < b.name; });
  return sorted;
}

}  // namespace fencepost::audit
