// Runs searches in child processes, so that nothing a model does can lose another's result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include <fencepost/model.hpp>

namespace fencepost::detail {

struct search_job {
  const model* searched = nullptr;
  search_options search{};  // its monitor is ignored; its time limit also stops an endless loop
};

struct batch_progress {
  std::size_t finished = 0;
  std::size_t total = 0;
  // The search that has been running longest.
  const search_job* job = nullptr;
  double seconds = 0;
  std::uint64_t executions = 0;
  double fraction = 0;
};

struct batch_options {
  // Processes at once. Those that no search is waiting for join the rc11 searches that are running,
  // which changes nothing in their results but the time.
  int jobs = 1;
  double seconds_alone = 0.05;  // before a search gets a second process
  // For a search with no time limit: how long one run of the model may take.
  double stall_seconds = 20;
  // Called in the order of the jobs, each as soon as it and those before it have ended.
  std::function<void(std::size_t index, const result& found)> on_result{};
  std::function<void(const batch_progress&)> on_progress{};  // many times a second
};

// One result for each job, in order; a failure has its replay token. Each search has fresh copies
// of this process, which must have no other thread, and what it prints is discarded. Throws
// std::system_error if no process can be started.
std::vector<result> run_batch(std::span<const search_job> jobs, const batch_options& options = {});

}  // namespace fencepost::detail
