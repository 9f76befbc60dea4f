#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "shard/shard.hpp"

namespace fencepost::shard {
namespace {

bool same_search(const search& a, const search& b) {
  return a.searched.name == b.searched.name && a.found.engine == b.found.engine;
}

// For shards with the same searches.
std::string difference_in_meaning(const record& a, const record& b) {
  for (std::size_t i = 0; i < a.searches.size(); ++i) {
    if (a.searches[i].found.assumptions != b.searches[i].found.assumptions) {
      return "they made different assumptions about " + a.searches[i].searched.name;
    }
    const std::optional<memory_model> one = a.searches[i].found.memory_model;
    const std::optional<memory_model> other = b.searches[i].found.memory_model;
    if (!one || !other || one == other) continue;
    return fmt::format("they searched {} under different memory models, {} and {}",
                       a.searches[i].searched.name, fencepost::to_string(*one),
                       fencepost::to_string(*other));
  }
  return "";
}

// Empty if they belong together.
std::string difference(const record& a, const record& b) {
  if (a.shard.count != b.shard.count) {
    return fmt::format("they are shards {} and {}", to_string(a.shard), to_string(b.shard));
  }
  if (a.program != b.program) return "different programs made them";
  if (!std::equal(a.searches.begin(), a.searches.end(), b.searches.begin(), b.searches.end(),
                  same_search)) {
    return "they chose different models or engines";
  }
  return a.time_limit != b.time_limit ? "they had different time limits"
                                      : difference_in_meaning(a, b);
}

void require_one_run(const std::vector<record>& shards) {
  for (const record& each : shards) {
    const std::string why = difference(shards.front(), each);
    if (why.empty()) continue;
    throw bad_shards(
        fmt::format("{} and {} do not match: {}", shards.front().source, each.source, why));
  }
}

void require_each_once(const std::vector<record>& shards) {
  const int count = shards.front().shard.count;
  std::vector<const record*> given(count + 1);
  for (const record& each : shards) {
    if (const record* const earlier = std::exchange(given[each.shard.index], &each)) {
      throw bad_shards(fmt::format("shard {} is repeated: in {} and in {}", to_string(each.shard),
                                   earlier->source, each.source));
    }
  }
  std::vector<std::string> missing;
  for (int index = 1; index <= count; ++index) {
    if (given[index] == nullptr) missing.push_back(to_string({index, count}));
  }
  if (missing.empty()) return;
  throw bad_shards(
      fmt::format("missing shard{} {}", missing.size() == 1 ? "" : "s", fmt::join(missing, ", ")));
}

// Only one shard ran it.
result whole_search(const std::vector<result>& shares) {
  const auto ran = std::find_if(shares.begin(), shares.end(),
                                [](const result& each) { return !each.share_finished; });
  return ran != shares.end()
             ? *ran
             : result{.engine = shares.front().engine, .message = "no shard ran this search"};
}

result divided_search(const std::vector<result>& shares, const model_options& options) {
  result whole = merge_shares(shares, options);
  if (!whole.ok || !whole.failure) return whole;
  // An expected failure passes only if it is known to be the first, which a shard that was lost or
  // cut short before it leaves open.
  for (const result& share : shares) {
    const bool cut_short =
        !share.failure && share.failed_part <= whole.failed_part && !share.share_finished;
    if (!was_lost(share) && !cut_short) continue;
    whole.ok = false;
    whole.verdict = share.verdict;
    whole.message = share.message;
    whole.failure = share.failure;
    break;
  }
  return whole;
}

}  // namespace

detail::check_report merge(std::vector<record> shards) {
  if (shards.empty()) throw bad_shards("there are no shards to merge");
  require_one_run(shards);
  require_each_once(shards);
  std::sort(shards.begin(), shards.end(),
            [](const record& a, const record& b) { return a.shard.index < b.shard.index; });

  std::vector<detail::named_result> results;
  for (const search& first : shards.front().searches) {
    std::vector<result> shares;
    shares.reserve(shards.size());
    for (const record& each : shards) shares.push_back(each.searches[results.size()].found);
    results.push_back({first.searched.name, first.found.engine == engine::rc11
                                                ? divided_search(shares, first.searched.options)
                                                : whole_search(shares)});
  }
  return detail::check_report(std::move(results));
}

}  // namespace fencepost::shard
