#include "ledger/compile.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

#include "audit/proved_sites.hpp"
#include "ledger/markdown.hpp"
#include "ledger/source_links.hpp"

namespace fencepost::ledger {
namespace {

template <class Enumeration>
std::string word_for(Enumeration value) {
  using fencepost::to_string;
  return std::string(to_string(value));
}

std::string first_part(const std::string& name) { return name.substr(0, name.find('.')); }

// The suite that its name begins with, or else the one with the most models that run it.
std::string home_suite(const audit::audited_site& housed, const std::vector<model>& models) {
  if (!housed.proof.empty()) return std::string(library_suite);
  std::string prefix = first_part(housed.key.name);
  const bool is_suite = std::any_of(models.begin(), models.end(), [&](const model& each) {
    return first_part(each.name) == prefix;
  });
  if ((housed.named && is_suite) || housed.executions.empty()) return prefix;
  std::map<std::string, int> runners;
  for (const auto& entry : housed.executions) ++runners[first_part(entry.first)];
  return std::max_element(runners.begin(), runners.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

// "stack.pop_sees_payload" claims "Pop sees payload."
std::string claim_of(const model& claimant) {
  if (!claimant.options.claim.empty()) return claimant.options.claim;
  std::string words = claimant.name.substr(claimant.name.find('.') + 1);
  std::replace(words.begin(), words.end(), '_', ' ');
  if (words[0] >= 'a' && words[0] <= 'z') words[0] = static_cast<char>(words[0] - 'a' + 'A');
  return words + '.';
}

std::vector<race_entry> race_entries(const std::set<load_buffering_race>& races) {
  std::vector<race_entry> entries;
  entries.reserve(races.size());
  for (const auto& [read, write] : races) entries.push_back({read, write});
  return entries;
}

model_entry enter_model(const model& entered, const detail::check_report& checked) {
  const model_options& options = entered.options;
  model_entry entry{.name = entered.name,
                    .suite = first_part(entered.name),
                    .claim = claim_of(entered),
                    .expect = options.expect.kind ? word_for(*options.expect.kind) : "",
                    .spurious = static_cast<std::uint64_t>(options.spurious),
                    .relacy_preemptions = options.relacy_preemptions};
  entry.must_reach.assign(options.must_reach.begin(), options.must_reach.end());
  for (const auto& [name, found] : checked.results) {
    if (name != entered.name) continue;
    entry.searches.push_back({word_for(found.engine), word_for(found.verdict)});
    if (found.memory_model) entry.memory_model = word_for(*found.memory_model);
    entry.assumptions.insert(entry.assumptions.end(), found.assumptions.begin(),
                             found.assumptions.end());
    if (found.engine != engine::rc11 || found.verdict != verdict::exhausted) continue;
    entry.threads = found.threads;
    entry.load_buffering_races = race_entries(found.load_buffering_races);
  }
  return entry;
}

weakening_entry enter_weakening(const audit::weakening& tried) {
  const std::optional<failure>& failed = tried.counterexample;
  return {.order = word_for(tried.order),
          .outcome = word_for(tried.outcome),
          .model = tried.model,
          .kind = failed ? word_for(failed->kind) : "",
          .summary = failed ? failed->summary : "",
          .load_buffering_races = race_entries(tried.added_races)};
}

std::string address_of_proofs(const audit::report& audited, const addresses& linked) {
  if (!linked.of_fencepost_ledger.empty()) return linked.of_fencepost_ledger;
  const auto placed = std::ranges::find_if(
      audited.sites, [](const audit::site& each) { return each.passed && audit::proof_of(each); });
  return address_of(
      {audit::directory_of_proofs(placed != audited.sites.end() ? placed->place : source_place{})},
      linked.directory);
}

std::map<std::string, std::string> sources_of(const std::vector<model>& models,
                                              const audit::report& audited,
                                              const addresses& linked) {
  std::map<std::string, std::string> sources;
  for (const model& each : models) {
    if (!each.place.file.empty())
      sources[model_anchor(each.name)] = address_of(each.place, linked.directory);
  }
  std::string proofs = address_of_proofs(audited, linked);
  if (!proofs.ends_with('/')) proofs += '/';
  for (const audit::audited_site& each : audited.sites) {
    if (!each.proof.empty()) {
      sources[site_anchor(each.name)] = proofs + each.proof;
    } else if (!each.place.file.empty()) {
      sources[site_anchor(each.name)] = address_of(each.place, linked.directory);
    }
  }
  return sources;
}

std::vector<std::string> page_names(const record& recorded) {
  std::set<std::string> suites;
  for (const model_entry& each : recorded.models) suites.insert(each.suite);
  for (const site_entry& each : recorded.sites) suites.insert(each.suite);
  std::set<std::string> pages{std::string(index_file)};
  for (const std::string& suite : suites) {
    if (pages.insert(page_of(suite)).second) continue;
    throw std::runtime_error("the suite '" + suite + "' would share the page " + page_of(suite) +
                             " with another; rename it");
  }
  return {pages.begin(), pages.end()};
}

}  // namespace

site_entry enter_site(const audit::audited_site& audited, const std::vector<model>& models) {
  site_entry entry{.name = audited.name,
                   .suite = home_suite(audited, models),
                   .link = page_of(home_suite(audited, models)) + '#' + site_anchor(audited.name),
                   .access = audited.passed ? word_for(audited.key.access) : "",
                   .order = word_for(audited.key.order),
                   .status = word_for(audited.status),
                   .weakest = audited.weakest ? word_for(*audited.weakest) : "",
                   .reason = audited.reason,
                   .in_parallel = audited.in_parallel,
                   .releases_to = {audited.releases_to.begin(), audited.releases_to.end()},
                   .acquires_from = {audited.acquires_from.begin(), audited.acquires_from.end()}};
  for (const auto& use : audited.executions) entry.models.push_back({use.first});
  for (const audit::weakening& each : audited.weakenings) {
    entry.weakenings.push_back(enter_weakening(each));
  }
  return entry;
}

evidence compile(const std::vector<model>& models, const detail::check_report& checked,
                 const audit::report& audited, const addresses& linked) {
  evidence compiled{.sources = sources_of(models, audited, linked)};
  record& recorded = compiled.recorded;
  for (const auto& [name, found] : checked.results) {
    if (found.compiler.empty()) continue;
    recorded.memory = found.memory;
    recorded.compiler = found.compiler;
  }
  for (const model& each : models) recorded.models.push_back(enter_model(each, checked));
  for (const audit::audited_site& each : audited.sites) {
    recorded.sites.push_back(enter_site(each, models));
    for (const audit::weakening& tried : each.weakenings) {
      if (!tried.counterexample) continue;
      compiled.counterexamples[{each.name, word_for(tried.order)}] = *tried.counterexample;
    }
  }
  recorded.pages = page_names(recorded);
  return compiled;
}

}  // namespace fencepost::ledger
