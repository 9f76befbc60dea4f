#include "ledger/changes.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ledger/markdown.hpp"
#include "report/text.hpp"

namespace fencepost::ledger {
namespace {

// A table, and its part of the opening sentence.
class change_section {
 public:
  // The title is "model", "removed", and its part "2 models removed".
  change_section(std::string noun, std::string verb, markdown_row heading)
      : noun_(std::move(noun)), verb_(std::move(verb)), rows_{std::move(heading)} {}

  void add(markdown_row row) { rows_.push_back(std::move(row)); }
  std::size_t size() const { return rows_.size() - 1; }

  std::string summary() const {
    return fmt::format("{} {} {}", detail::with_commas(size()), size() == 1 ? noun_ : plural(),
                       verb_);
  }

  std::string text() const {
    constexpr std::size_t longest_open_table = 10;
    std::string title = plural() + ' ' + verb_;
    title[0] = static_cast<char>(title[0] - 'a' + 'A');
    if (size() <= longest_open_table)
      return fmt::format("\n### {}\n\n{}", title, markdown_table(rows_));
    return fmt::format("\n### {}\n\n<details><summary>{}</summary>\n\n{}\n</details>\n", title,
                       summary(), markdown_table(rows_));
  }

 private:
  std::string plural() const { return noun_ + (noun_.ends_with('s') ? "es" : "s"); }

  std::string noun_;
  std::string verb_;
  std::vector<markdown_row> rows_;
};

using section_list = std::vector<change_section>;

// Each name's entry before and after, or null.
template <class Entry>
auto pair_by_name(const std::vector<Entry>& before, const std::vector<Entry>& after) {
  std::map<std::string, std::pair<const Entry*, const Entry*>> pairs;
  for (const Entry& each : before) pairs[each.name].first = &each;
  for (const Entry& each : after) pairs[each.name].second = &each;
  return pairs;
}

std::string status_cell(const site_entry& site) {
  if (site.status != "removable") return site.status;
  return fmt::format("removable ({} is enough)", prose(site.weakest));
}

section_list site_changes(const record& before, const record& after) {
  change_section orders("order", "changed", {"site", "before", "after", "status now"});
  change_section statuses("status", "changed", {"site", "order", "before", "after"});
  change_section added("site", "added", {"site", "order", "status"});
  change_section removed("site", "removed", {"site", "order", "status"});
  for (const auto& [name, entries] : pair_by_name(before.sites, after.sites)) {
    const auto [old, now] = entries;
    if (old == nullptr) {
      added.add({code(name), now->order, status_cell(*now)});
    } else if (now == nullptr) {
      removed.add({code(name), old->order, status_cell(*old)});
    } else {
      if (old->order != now->order) {
        orders.add({code(name), old->order, now->order, status_cell(*now)});
      }
      if (old->status != now->status) {
        statuses.add({code(name), now->order, status_cell(*old), status_cell(*now)});
      }
    }
  }
  return {orders, statuses, added, removed};
}

void note_decrease(std::vector<std::string>& losses, std::string_view what, std::uint64_t old,
                   std::uint64_t now) {
  if (now >= old) return;
  losses.push_back(
      fmt::format("{} from {} to {}", what, detail::with_commas(old), detail::with_commas(now)));
}

int thoroughness_of(const search_entry& search) {
  if (search.verdict == "exhausted") return 3;
  if (search.verdict == "bounded") return 2;
  return search.verdict == "skipped" ? 0 : 1;
}

void note_search_losses(std::vector<std::string>& losses, const search_entry& old,
                        const model_entry& model) {
  search_entry now{.verdict = "skipped"};
  for (const search_entry& each : model.searches) {
    if (each.engine == old.engine) now = each;
  }
  if (thoroughness_of(now) < thoroughness_of(old)) {
    losses.push_back(fmt::format("{} from {} to {}", prose(old.engine), old.verdict, now.verdict));
  }
}

std::vector<std::string> losses_of(const model_entry& old, const model_entry& now) {
  std::vector<std::string> losses;
  if (old.expect != now.expect && !now.expect.empty()) {
    losses.push_back("now expected to fail with " + prose(now.expect));
  }
  for (const std::string& each : now.assumptions) {
    if (std::ranges::count(old.assumptions, each) == 0)
      losses.push_back("now assumes " + code("--" + each));
  }
  note_decrease(losses, "threads", old.threads, now.threads);
  for (const std::string& each : old.must_reach) {
    if (std::ranges::count(now.must_reach, each) == 0)
      losses.push_back("need no longer reach " + code(each));
  }
  note_decrease(losses, "spurious failures", old.spurious, now.spurious);
  if (old.relacy_preemptions && now.relacy_preemptions) {
    note_decrease(losses, "preemptions", *old.relacy_preemptions, *now.relacy_preemptions);
  }
  for (const search_entry& each : old.searches) note_search_losses(losses, each, now);
  return losses;
}

void add_new_races(change_section& races, const model_entry* old, const model_entry& now) {
  for (const race_entry& each : now.load_buffering_races) {
    const bool known = old != nullptr && std::count(old->load_buffering_races.begin(),
                                                    old->load_buffering_races.end(), each) > 0;
    if (!known) races.add({code(now.name), code(each.read), code(each.write)});
  }
}

// One row for all the models that made the same move, since an option moves every one.
change_section memory_model_section(const record& before, const record& after) {
  change_section section("memory model", "changed", {"before", "after", "models"});
  for (memory_model_change& each : memory_model_changes(before, after)) {
    for (std::string& name : each.models) name = code(name);
    section.add({each.before, each.after, fmt::format("{}", fmt::join(each.models, ", "))});
  }
  return section;
}

// For each model, the sites that it has stopped running although they are still there.
std::map<std::string, std::vector<std::string>> sites_left_by_models(const record& before,
                                                                     const record& after) {
  std::map<std::string, std::vector<std::string>> left;
  for (const auto& [name, entries] : pair_by_name(before.sites, after.sites)) {
    const auto [old, now] = entries;
    if (old == nullptr || now == nullptr) continue;
    std::set<std::string> remaining;
    for (const use_entry& each : now->models) remaining.insert(each.model);
    for (const use_entry& each : old->models) {
      if (!remaining.contains(each.model)) left[each.model].push_back(code(name));
    }
  }
  return left;
}

section_list model_changes(const record& before, const record& after) {
  change_section removed("model", "removed", {"model", "claim"});
  change_section smaller("model", "made smaller", {"model", "how"});
  change_section races("load-buffering race", "added", {"model", "read", "write"});
  change_section claims("claim", "changed", {"model", "before", "after"});
  change_section added("model", "added", {"model", "claim"});
  const auto sites_left = sites_left_by_models(before, after);
  for (const auto& [name, entries] : pair_by_name(before.models, after.models)) {
    const auto [old, now] = entries;
    if (now == nullptr) {
      removed.add({code(name), prose(old->claim)});
      continue;
    }
    add_new_races(races, old, *now);
    if (old == nullptr) {
      added.add({code(name), prose(now->claim)});
      continue;
    }
    std::vector<std::string> losses = losses_of(*old, *now);
    if (const auto left = sites_left.find(name); left != sites_left.end()) {
      losses.push_back(fmt::format("no longer runs {}", fmt::join(left->second, ", ")));
    }
    if (!losses.empty()) {
      smaller.add({code(name), fmt::format("{}", fmt::join(losses, "; "))});
    }
    if (old->claim != now->claim) claims.add({code(name), prose(old->claim), prose(now->claim)});
  }
  return {removed, smaller, races, claims, added};
}

std::string standing_of(const record& recorded) {
  const auto count = [&](std::string_view status) {
    return std::ranges::count(recorded.sites, status, &site_entry::status);
  };
  if (count("removable") + count("unreached") == 0) return "No site is removable or unreached.";
  return fmt::format("The ledger now has {} removable and {} unreached.",
                     detail::counted(count("removable"), "site"), count("unreached"));
}

}  // namespace

std::vector<memory_model_change> memory_model_changes(const record& before, const record& after) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> moves;
  for (const auto& [name, entries] : pair_by_name(before.models, after.models)) {
    const auto [old, now] = entries;
    if (old == nullptr || now == nullptr || old->memory_model == now->memory_model) continue;
    if (old->memory_model.empty() || now->memory_model.empty()) continue;
    moves[{old->memory_model, now->memory_model}].push_back(name);
  }
  std::vector<memory_model_change> changes;
  changes.reserve(moves.size());
  for (const auto& [move, models] : moves) changes.push_back({move.first, move.second, models});
  return changes;
}

std::string describe_changes(const record& before, const record& after) {
  section_list sections{memory_model_section(before, after)};
  for (const section_list& more : {site_changes(before, after), model_changes(before, after)}) {
    sections.insert(sections.end(), more.begin(), more.end());
  }
  std::vector<std::string> summaries;
  std::string changes;
  for (const change_section& each : sections) {
    if (each.size() == 0) continue;
    summaries.push_back(each.summary());
    changes += each.text();
  }
  if (!changes.empty()) {
    changes.insert(0,
                   fmt::format("\n**{}.** {}\n", fmt::join(summaries, ", "), standing_of(after)));
  }
  if (before.memory != after.memory) {
    changes += fmt::format("\nThe memory checked for races changed from {} to {}.\n",
                           code(before.memory), code(after.memory));
  }
  if (changes.empty()) {
    changes = before == after ? "\nNo changes.\n"
                              : "\nNo changes to orders, sites or statuses, and no model is "
                                "smaller. Only details of the evidence differ.\n";
  }
  return "## Memory-ordering proofs\n" + changes;
}

}  // namespace fencepost::ledger
