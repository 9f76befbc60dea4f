#include "process/batch.hpp"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <optional>
#include <system_error>

#include "process/team.hpp"
#include "runtime/assumptions.hpp"
#include "runtime/model_run.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace {

constexpr int poll_milliseconds = 25;

// What each search would otherwise do for itself, done once before they are forked.
std::shared_ptr<void> prepare_for(std::span<const search_job> jobs) {
  if (jobs.empty()) return nullptr;
  load_symbols(jobs.size());
  if (prepare_instrumented_runs == nullptr) return nullptr;
  return prepare_instrumented_runs(jobs.front().searched->options);
}

// A process that dies without a word leaves a result that does not say what it searched under.
void name_memory_model(const search_job& job, result& found) {
  const model_options& options = job.searched->options;
  const bool searched = found.engine == engine::rc11 && found.verdict != verdict::skipped &&
                        options.memory_model.unknown.empty() && !job.search.schedule;
  if (!searched || found.memory_model) return;
  found.memory_model = memory_model_of(options, job.search);
  found.assumptions = assumptions::of(options).as_words();
}

class batch_runner {
 public:
  batch_runner(std::span<const search_job> jobs, const batch_options& options)
      : jobs_(jobs), options_(options), results_(jobs.size()) {}

  std::vector<result> run() {
    while (delivered_ < jobs_.size()) {
      start_searches();
      lend_idle_workers();
      wait_for_news();
      collect();
      deliver();
    }
    return std::move(results_);
  }

 private:
  bool has_idle_worker() const {
    std::size_t busy = 0;
    for (const auto& entry : running_) busy += entry.second.workers();
    return busy < static_cast<std::size_t>(std::max(options_.jobs, 1));
  }

  void start_searches() {
    for (; started_ < jobs_.size() && has_idle_worker(); ++started_) {
      try {
        running_.try_emplace(started_, jobs_[started_], options_);
      } catch (const std::system_error&) {
        if (running_.empty()) throw;
        return;  // out of processes or descriptors, until one of these ends
      }
    }
  }

  search_team* smallest_team_in_want() {
    search_team* smallest = nullptr;
    for (auto& [index, team] : running_) {
      if (!team.wants_worker()) continue;
      if (smallest == nullptr || team.workers() < smallest->workers()) smallest = &team;
    }
    return smallest;
  }

  void lend_idle_workers() {
    while (started_ == jobs_.size() && has_idle_worker()) {
      search_team* const team = smallest_team_in_want();
      if (team == nullptr) return;
      try {
        team->add_worker();
      } catch (const std::system_error&) {
        return;  // the search goes on with those that it has
      }
    }
  }

  void wait_for_news() const {
    std::vector<pollfd> channels;
    for (const auto& entry : running_) entry.second.list_channels(channels);
    ::poll(channels.data(), channels.size(), poll_milliseconds);
  }

  void collect() {
    for (auto entry = running_.begin(); entry != running_.end();) {
      std::optional<result> found = entry->second.poll();
      if (!found) {
        ++entry;
        continue;
      }
      name_memory_model(jobs_[entry->first], *found);
      results_[entry->first] = std::move(*found);
      entry = running_.erase(entry);
    }
  }

  void deliver() {
    for (; delivered_ < started_ && !running_.contains(delivered_); ++delivered_) {
      if (options_.on_result) options_.on_result(delivered_, results_[delivered_]);
    }
    if (!options_.on_progress || running_.empty()) return;
    batch_progress progress = running_.begin()->second.progress();
    progress.finished = started_ - running_.size();
    progress.total = jobs_.size();
    options_.on_progress(progress);
  }

  std::span<const search_job> jobs_;
  const batch_options& options_;
  std::vector<result> results_;
  std::map<std::size_t, search_team> running_;
  std::size_t started_ = 0;
  std::size_t delivered_ = 0;
};

}  // namespace

std::vector<result> run_batch(std::span<const search_job> jobs, const batch_options& options) {
  // If whoever started this program ignored SIGCHLD, no child could be waited for.
  std::signal(SIGCHLD, SIG_DFL);
  const std::shared_ptr<void> prepared = prepare_for(jobs);
  return batch_runner(jobs, options).run();
}

}  // namespace fencepost::detail
