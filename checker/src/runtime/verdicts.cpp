#include "runtime/verdicts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <fencepost/model.hpp>

namespace fencepost {
namespace {

bool held(verdict reached) {
  return reached == verdict::exhausted || reached == verdict::bounded ||
         reached == verdict::sampled;
}

void judge_vacuity(result& found, const model_options& options) {
  if (found.executions == 0) {
    found.verdict = verdict::vacuous;
    found.message = "no execution completed";
    return;
  }
  if (found.notes.erase(detail::nothing_was_checked) != 0) {
    found.verdict = verdict::vacuous;
    found.message = detail::nothing_was_checked;
    return;
  }
  for (const std::string& wanted : options.must_reach) {
    if (found.reached.contains(wanted)) continue;
    found.verdict = verdict::vacuous;
    found.message += (found.message.empty() ? "no execution reached \"" : " or \"") + wanted + '"';
  }
}

void judge_expectation(result& found, failure_kind expected) {
  found.ok = found.failure &&
             (found.failure->kind == expected ||
              (expected == failure_kind::use_after_destroy && found.failure->races_with_free));
  if (found.ok) return;
  if (found.failure) {
    found.message = fmt::format("expected {}, but found {}", to_string(expected),
                                to_string(found.failure->kind));
  } else if (held(found.verdict)) {
    found.message = fmt::format("expected {}, but found no failure", to_string(expected));
    // Relacy cannot produce every execution, so only the exact engine has to find it.
    found.ok = found.engine == engine::relacy;
  }
}

void add_share(result& whole, const result& share) {
  whole.executions += share.executions;
  whole.blocked += share.blocked;
  whole.samples += share.samples;
  whole.bounded_loops.insert(share.bounded_loops.begin(), share.bounded_loops.end());
  for (const auto& [site, count] : share.branchings) whole.branchings[site] += count;
  whole.seconds = std::max(whole.seconds, share.seconds);
  for (const auto& [outcome, count] : share.outcomes) whole.outcomes[outcome] += count;
  whole.reached.insert(share.reached.begin(), share.reached.end());
  whole.load_buffering_races.insert(share.load_buffering_races.begin(),
                                    share.load_buffering_races.end());
  whole.notes.insert(share.notes.begin(), share.notes.end());
  for (const auto& [key, use] : share.sites) {
    const auto [entry, added] = whole.sites.try_emplace(key, use);
    if (added) continue;
    entry->second.executions += use.executions;
    entry->second.in_parallel = entry->second.in_parallel || use.in_parallel;
    entry->second.while_waiting = entry->second.while_waiting || use.while_waiting;
  }
  whole.synchronisations.insert(share.synchronisations.begin(), share.synchronisations.end());
  whole.threads = std::max(whole.threads, share.threads);
  whole.operations = std::max(whole.operations, share.operations);
}

bool has_checked_something(const result& share) {
  return share.executions != 0 && !share.notes.contains(detail::nothing_was_checked);
}

void count_each_core_once(result& whole, const std::vector<result>& shares) {
  for (const result& share : shares) {
    for (const auto& [identity, counts] : share.cores) {
      const auto [kept, added] = whole.cores.try_emplace(identity, counts);
      if (added) continue;
      // A share that was cut short has counted only a part of its last core.
      core_counts repeated = counts;
      if (repeated.executions > kept->second.executions) std::swap(repeated, kept->second);
      whole.executions -= repeated.executions;
      whole.blocked -= repeated.blocked;
      for (const auto& [outcome, count] : repeated.outcomes) {
        const auto listed = whole.outcomes.find(outcome);
        if (listed != whole.outcomes.end()) listed->second -= count;
      }
      for (const auto& [key, count] : repeated.sites) whole.sites[key].executions -= count;
    }
  }
}

}  // namespace

void detail::judge(result& found, const model_options& options) {
  if (found.verdict == verdict::exhausted && !found.bounded_loops.empty())
    found.verdict = verdict::bounded;
  if (held(found.verdict)) judge_vacuity(found, options);
  found.ok = held(found.verdict);
  if (options.expect.kind) judge_expectation(found, *options.expect.kind);
}

result merge_shares(const std::vector<result>& shares, const model_options& options) {
  if (shares.empty()) return {.message = "there are no shares to merge"};
  if (shares.front().verdict == verdict::skipped) return shares.front();
  result whole{.engine = shares.front().engine,
               .verdict = verdict::exhausted,
               .memory = shares.front().memory,
               .compiler = shares.front().compiler,
               .memory_model = shares.front().memory_model,
               .facts = shares.front().facts,
               .assumptions = shares.front().assumptions};
  std::uint64_t unobserved = 0;
  for (const result& share : shares) {
    add_share(whole, share);
    if (share.outcomes.empty()) unobserved += share.executions;
    if (share.failure && (!whole.failure || share.failed_part < whole.failed_part)) {
      whole.verdict = verdict::failed;
      whole.message.clear();
      whole.failure = share.failure;
      whole.failed_part = share.failed_part;
    } else if (!share.share_finished && !whole.failure) {
      whole.verdict = verdict::incomplete;
      whole.message = share.message;
    } else if (whole.verdict == verdict::exhausted && share.facts != whole.facts) {
      whole.verdict = verdict::incomplete;
      whole.message =
          "the shares found out different things about the program, so it has to be searched whole";
    } else if (whole.verdict == verdict::exhausted &&
               share.failed_part != shares.front().failed_part) {
      whole.verdict = verdict::incomplete;
      whole.message = "the shares did not cut the search into the same parts";
    }
  }
  if (!whole.outcomes.empty() && unobserved != 0) whole.outcomes[""] += unobserved;
  count_each_core_once(whole, shares);
  if (std::ranges::any_of(shares, has_checked_something)) {
    whole.notes.erase(detail::nothing_was_checked);
  }
  detail::judge(whole, options);
  return whole;
}

}  // namespace fencepost
