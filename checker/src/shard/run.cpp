#include <algorithm>
#include <cstdint>
#include <fstream>
#include <functional>
#include <sstream>

#include <fmt/format.h>

#include "platform/process.hpp"
#include "shard/shard.hpp"
#include "support/hash.hpp"
#include "support/invocation.hpp"

namespace fencepost::shard {
namespace {

// A fixed division needs many more parts than shards, since parts differ widely in size. `offset`
// spreads the first parts of small models, which may have no others. Neighbouring parts
// have related sizes, which a plain remainder would gather.
search_share share_of(identity shard, std::uint64_t offset) {
  constexpr std::uint64_t finest = std::uint64_t{1} << 22;
  const auto count = static_cast<std::uint64_t>(shard.count);
  return {.granularity = std::min(1024 * count * count, finest),
          .takes = [count, offset, own = std::uint64_t(shard.index - 1)](std::uint64_t part) {
            return (detail::scrambled(part) % count + offset) % count == own;
          }};
}

std::string digest_of_this_program() {
  std::ostringstream bytes;
  if (!(bytes << std::ifstream(detail::platform::own_program_path, std::ios::binary).rdbuf())) {
    throw bad_shards(fmt::format("cannot read {}, which identifies the program to a merge",
                                 detail::platform::own_program_path));
  }
  // With other arguments or bounds, it has other models.
  const auto& [own_words, bounds] = detail::this_invocation();
  for (std::size_t index = 1; index < own_words.size(); ++index) bytes << '\0' << own_words[index];
  bytes << bounds;
  return fmt::format("{:016x}", std::hash<std::string>{}(bytes.str()));
}

bool is_divided(const detail::search_job& job) { return job.search.engine == engine::rc11; }

// A search that is left whole to another shard is an empty share here.
result left_to_another(const detail::search_job& job) {
  const bool skipped = !job.searched->options.engines.contains(job.search.engine);
  return {.engine = job.search.engine,
          .verdict = skipped ? verdict::skipped : verdict::incomplete,
          .ok = skipped,
          .share_finished = true};
}

}  // namespace

std::string to_string(identity shard) { return fmt::format("{}/{}", shard.index, shard.count); }

record run(identity shard, std::span<const detail::search_job> jobs,
           const detail::batch_options& options) {
  record done{.shard = shard, .program = digest_of_this_program()};
  std::vector<detail::search_job> own;
  std::vector<std::size_t> places;  // of `own` in `jobs`
  int undivided = 0;
  for (const detail::search_job& job : jobs) {
    const std::size_t place = done.searches.size();
    done.searches.push_back({*job.searched, left_to_another(job)});
    done.time_limit = job.search.time_limit;
    if (!is_divided(job) && undivided++ % shard.count != shard.index - 1) continue;
    own.push_back(job);
    places.push_back(place);
    if (is_divided(job)) own.back().search.share = share_of(shard, place - undivided);
  }

  std::size_t delivered = 0;
  const auto deliver_before = [&](std::size_t end) {
    for (; delivered < end && options.on_result; ++delivered) {
      options.on_result(delivered, shown(done.searches[delivered]));
    }
  };
  detail::batch_options recording = options;
  recording.on_result = [&](std::size_t index, const result& found) {
    done.searches[places[index]].found = found;
    deliver_before(places[index] + 1);
  };
  detail::run_batch(own, recording);
  deliver_before(jobs.size());
  return done;
}

bool was_lost(const result& share) { return share.failure && share.failure->replay.empty(); }

result shown(const search& share) {
  result found = share.found;
  // With .expect it is the first failure of the whole search that counts, wherever that lies.
  const bool violated = found.failure && (!share.searched.options.expect.kind || was_lost(found));
  const bool cut_short = found.verdict == verdict::incomplete && !found.share_finished;
  if (violated || cut_short || found.verdict == verdict::skipped) return found;
  found.verdict = verdict::incomplete;
  found.ok = false;
  found.share_finished = true;
  found.failure.reset();
  found.message = "this shard has done its share; only `merge` can give the verdict";
  return found;
}

detail::check_report report_of(const record& done) {
  std::vector<detail::named_result> results;
  results.reserve(done.searches.size());
  for (const search& each : done.searches) results.push_back({each.searched.name, shown(each)});
  return detail::check_report(std::move(results));
}

}  // namespace fencepost::shard
