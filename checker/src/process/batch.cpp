#include "process/batch.hpp"

#include <poll.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <optional>
#include <system_error>

#include "process/child.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail {
namespace {

constexpr int poll_milliseconds = 25;

// A child that names the places in a trace first reads the program's debug information, which can
// take longer than its search. Once the parent has done so, later children inherit it.
void read_debug_information(const model& searched) {
  load_symbols();
  if (const auto* const body = searched.body.target<void (*)()>()) {
    describe({nullptr, reinterpret_cast<std::uintptr_t>(*body) + 1});
  }
}

class batch_runner {
 public:
  batch_runner(std::span<const search_job> jobs, const batch_options& options)
      : jobs_(jobs), options_(options), results_(jobs.size()) {}

  std::vector<result> run() {
    while (delivered_ < jobs_.size()) {
      start_children();
      wait_for_news();
      collect();
      deliver();
    }
    return std::move(results_);
  }

 private:
  void start_children() {
    const std::size_t most = std::max(options_.jobs, 1);
    for (; started_ < jobs_.size() && running_.size() < most; ++started_) {
      try {
        running_.try_emplace(started_, jobs_[started_], options_.stall_seconds);
      } catch (const std::system_error&) {
        if (running_.empty()) throw;
        return;  // out of processes or descriptors, until one of these ends
      }
    }
  }

  void wait_for_news() const {
    std::vector<pollfd> channels;
    channels.reserve(running_.size());
    for (const auto& entry : running_) channels.push_back({entry.second.channel(), POLLIN, 0});
    ::poll(channels.data(), channels.size(), poll_milliseconds);
  }

  void collect() {
    for (auto entry = running_.begin(); entry != running_.end();) {
      std::optional<result> found = entry->second.poll();
      if (!found) {
        ++entry;
        continue;
      }
      if (found->failure && started_ < jobs_.size())
        read_debug_information(*jobs_[entry->first].searched);
      results_[entry->first] = std::move(*found);
      entry = running_.erase(entry);
    }
  }

  void deliver() {
    for (; delivered_ < started_ && !running_.contains(delivered_); ++delivered_) {
      if (options_.on_result) options_.on_result(delivered_, results_[delivered_]);
    }
    if (!options_.on_progress || running_.empty()) return;
    const auto& [index, child] = *running_.begin();
    options_.on_progress({.finished = started_ - running_.size(),
                          .total = jobs_.size(),
                          .job = &jobs_[index],
                          .seconds = child.seconds(),
                          .executions = child.monitor().executions,
                          .fraction = child.monitor().fraction});
  }

  std::span<const search_job> jobs_;
  const batch_options& options_;
  std::vector<result> results_;
  std::map<std::size_t, search_child> running_;
  std::size_t started_ = 0;
  std::size_t delivered_ = 0;
};

}  // namespace

std::vector<result> run_batch(std::span<const search_job> jobs, const batch_options& options) {
  // If whoever started this program ignored SIGCHLD, no child could be waited for.
  std::signal(SIGCHLD, SIG_DFL);
  return batch_runner(jobs, options).run();
}

}  // namespace fencepost::detail
