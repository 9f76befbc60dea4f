#include "process/team.hpp"

#include <algorithm>
#include <bit>
#include <system_error>
#include <utility>

namespace fencepost::detail {
namespace {

// More parts even out the end of a search, but every worker walks the tree above all of them.
constexpr std::uint64_t parts_for_each_job = 8192;

bool can_be_split(const search_job& job) {
  return job.search.engine == engine::rc11 && job.search.is_exhaustive() &&
         job.searched->options.engines.contains(engine::rc11);
}

bool is_from_a_sample(const result& found) {
  return found.failure && found.samples != 0 && found.executions + found.blocked == 0;
}

void copy_verdict(const result& from, result& to) {
  to.verdict = from.verdict;
  to.ok = from.ok;
  to.message = from.message;
  to.failure = from.failure;
  to.share_finished = from.share_finished;
  to.failed_part = from.failed_part;
  if (from.branchings.empty()) to.branchings.clear();
}

}  // namespace

search_team::search_team(const search_job& job, const batch_options& options)
    : job_(job), options_(options) {
  if (options.jobs > 1 && can_be_split(job)) claims_.emplace();
  add_worker();
}

double search_team::seconds_since(clock::time_point start) {
  return std::chrono::duration<double>(clock::now() - start).count();
}

bool search_team::out_of_time() const {
  return job_.search.time_limit > 0 && seconds_since(started_) >= job_.search.time_limit;
}

// Their number may double at each interval. Once one has ended, no part is left to claim.
bool search_team::wants_worker() const {
  const auto doublings = static_cast<double>(std::bit_width(workers_.size()));
  return claims_ && !unsampled_ && reports_.empty() && !out_of_time() &&
         seconds_since(started_) >= options_.seconds_alone * doublings;
}

void search_team::add_worker() {
  search_job share = job_;
  share.search.facts.insert(facts_.begin(), facts_.end());
  if (uncounted_ && !unsampled_) share.search.interleaves_samples = false;
  if (unsampled_) share.search.samples = unsampled_->executions + unsampled_->blocked;
  const bool shares = claims_ && !unsampled_;
  if (shares && !share.search.share) {
    share.search.share = {.granularity = parts_for_each_job * options_.jobs,
                          .counts_each_core = false};
  }
  const bool first =
      workers_.empty() && !uncounted_ && !unordered_ && !unsampled_ && facts_.empty();
  if (!first && share.search.time_limit > 0) {
    constexpr double least_limit = 1e-6;  // zero would mean none
    share.search.time_limit =
        std::max(share.search.time_limit - seconds_since(started_), least_limit);
  }
  workers_.emplace_back(std::move(share), options_.stall_seconds, shares ? &**claims_ : nullptr);
  was_split_ = was_split_ || !first;
}

void search_team::list_channels(std::vector<pollfd>& channels) const {
  for (const search_child& worker : workers_) channels.push_back({worker.channel(), POLLIN, 0});
}

std::optional<result> search_team::poll() {
  collect_reports();
  if (restart_if_needed()) return std::nullopt;
  dismiss_needless_workers();
  if (!workers_.empty()) return std::nullopt;
  if (unsampled_) return with_overdue_samples();
  if (unordered_ && reports_.front().interrupted) return unordered_;
  if (!claims_) return std::move(reports_.front().found);
  std::optional<result> found = end_pass();
  if (found && was_split_) found->seconds = seconds_since(started_);
  return found;
}

void search_team::collect_reports() {
  workers_.remove_if([&](search_child& worker) {
    std::optional<result> found = worker.poll();
    if (!found) return false;
    const worker_status& status = worker.status();
    const bool interrupted = worker.was_interrupted() || (!found->failure && out_of_time());
    reports_.push_back({std::move(*found), status.position, status.offered, status.taken,
                        status.cores_taken, interrupted});
    return true;
  });
}

bool search_team::restart_if_needed() {
  const auto asking = std::find_if(reports_.begin(), reports_.end(),
                                   [](const report& each) { return each.found.must_restart; });
  if (asking == reports_.end() || out_of_time()) return false;
  facts_ = asking->found.facts;
  workers_.clear();
  reports_.clear();
  uncounted_.reset();
  unsampled_.reset();
  if (claims_) claims_.emplace();
  pass_started_ = clock::now();
  add_worker();
  return true;
}

// Of the workers that did not reach the end, the one that the whole search would meet first.
const search_team::report* search_team::first_stop() const {
  const report* first = nullptr;
  for (const report& each : reports_) {
    if (each.found.share_finished) continue;
    if (first == nullptr || each.position < first->position) first = &each;
  }
  return first;
}

bool search_team::every_part_is_searched() const {
  std::uint64_t taken = 0;
  std::uint64_t cores_taken = 0;
  for (const report& each : reports_) {
    taken += each.taken;
    cores_taken += each.cores_taken;
  }
  return !reports_.empty() && first_stop() == nullptr && taken == reports_.front().offered &&
         cores_taken == (*claims_)->cores.added();
}

// Workers that are out of time end by themselves, and so do those of a recount.
void search_team::dismiss_needless_workers() {
  if (uncounted_ || unsampled_ || !claims_) return;
  if (every_part_is_searched()) workers_.clear();
  const report* const stop = first_stop();
  if (stop == nullptr || out_of_time()) return;
  workers_.remove_if(
      [&](const search_child& worker) { return worker.status().position >= stop->position; });
}

std::optional<result> search_team::end_pass() {
  const report* const stop = first_stop();
  if (uncounted_) {
    const bool recounted = stop != nullptr && stop->position == (*claims_)->last_position &&
                           std::none_of(reports_.begin(), reports_.end(),
                                        [](const report& each) { return each.interrupted; });
    if (!recounted) return uncounted_;
    result counted = merged_reports();
    copy_verdict(*uncounted_, counted);
    counted.samples = uncounted_->samples;
    return take_overdue_samples(std::move(counted));
  }
  if (stop == nullptr) return finished_result();
  const bool stopped_among_cores = stop->position == position_of_cores && was_split_;
  if (!stop->interrupted && !out_of_time() &&
      (stopped_among_cores || (*claims_)->cores.has_overflowed())) {
    return begin_again_alone(stopped_result(*stop));
  }
  if (is_from_a_sample(stop->found)) return stop->found;
  if (!stop->interrupted && stop->taken == stop->offered) return stop->found;
  result found = stopped_result(*stop);
  if (stop->interrupted || out_of_time()) return found;
  uncounted_ = std::move(found);
  try {
    begin_recount(*stop);
  } catch (const std::system_error&) {
    return uncounted_;
  }
  return std::nullopt;
}

std::optional<result> search_team::begin_again_alone(result found) {
  unordered_ = std::move(found);
  claims_.reset();
  reports_.clear();
  pass_started_ = clock::now();
  try {
    add_worker();
  } catch (const std::system_error&) {
    return unordered_;
  }
  return std::nullopt;
}

void search_team::begin_recount(const report& stop) {
  (*claims_)->last_position = stop.position;
  (*claims_)->unclaimed = 0;
  reports_.clear();
  pass_started_ = clock::now();
  add_worker();
}

std::optional<result> search_team::take_overdue_samples(result found) {
  if (!job_.search.interleaves_samples || found.executions + found.blocked == 0) return found;
  unsampled_ = std::move(found);
  reports_.clear();
  try {
    add_worker();
  } catch (const std::system_error&) {
    return unsampled_;
  }
  return std::nullopt;
}

result search_team::with_overdue_samples() const {
  const result& sampled = reports_.front().found;
  result found = is_from_a_sample(sampled) ? sampled : *unsampled_;
  found.samples = sampled.samples;
  found.seconds = seconds_since(started_);
  return found;
}

result search_team::merged_reports() const {
  std::vector<result> shares;
  shares.reserve(reports_.size());
  for (const report& each : reports_) shares.push_back(each.found);
  return merge_shares(shares, job_.searched->options);
}

result search_team::finished_result() const {
  result whole = merged_reports();
  if (whole.verdict == verdict::incomplete) return whole;
  if (!every_part_is_searched()) {
    copy_verdict({.message = "the workers did not search every part exactly once"}, whole);
  } else if (job_.search.share) {
    copy_verdict(reports_.front().found, whole);  // still one share of a larger search
  }
  return whole;
}

result search_team::stopped_result(const report& stop) const {
  result whole = merged_reports();
  copy_verdict(stop.found, whole);
  if (!stop.interrupted || stop.found.failure) return whole;
  // A counterexample says more than a limit, although an earlier one may have gone unfound.
  for (const report& each : reports_) {
    if (each.found.failure && !each.found.ok) copy_verdict(each.found, whole);
  }
  return whole;
}

batch_progress search_team::progress() const {
  batch_progress now{.job = &job_, .seconds = seconds_since(pass_started_)};
  for (const report& each : reports_) now.executions += each.found.executions;
  for (const search_child& worker : workers_) {
    now.executions += worker.status().monitor.executions;
    now.fraction = std::max<double>(now.fraction, worker.status().monitor.fraction);
  }
  if (job_.search.samples != 0) {
    now.fraction = static_cast<double>(now.executions) / static_cast<double>(job_.search.samples);
  }
  return now;
}

}  // namespace fencepost::detail
