#include "report/trace_edges.hpp"

#include <algorithm>

namespace fencepost::detail {

bool is_lifetime_step(const trace_step& step) {
  return step.kind == step_kind::construct || step.kind == step_kind::destroy;
}

bool is_atomic_read(const trace_step& step) {
  return step.kind == step_kind::load || step.kind == step_kind::rmw ||
         step.kind == step_kind::failed_cas || step.kind == step_kind::wait;
}

bool is_write(const trace_step& step) {
  return step.kind == step_kind::store || step.kind == step_kind::rmw ||
         step.kind == step_kind::write;
}

bool is_thread_step(const trace_step& step) {
  return step.kind == step_kind::spawn || step.kind == step_kind::join;
}

trace_edges::trace_edges(const trace& whole) : whole_(whole) {
  for (const trace_step& step : whole.steps) threads_ = std::max(threads_, step.thread + 1);
  last_.assign(threads_, -1);
  bool has_edges = false;
  for (int index = 0; index < size(); ++index) {
    const trace_step& step = whole.steps[index];
    previous_.push_back(last_[step.thread]);
    last_[step.thread] = index;
    follows_.push_back(step.follows);
    overwritten_by_.push_back(step.overwritten_by);
    has_edges = has_edges || !step.follows.empty();
    if (step.kind == step_kind::spawn && first_spawn_ < 0) first_spawn_ = index;
  }
  if (!has_edges) {
    infer_happens_before();
    infer_coherence();
  }
  find_statistics();
}

// For Relacy, whose threads start and end in groups.
void trace_edges::infer_happens_before() {
  std::vector<int> latest(threads_, -1);
  std::vector<std::vector<int>> unacquired(threads_);  // the sources of reads since a fence
  int spawn = -1;
  for (int index = 0; index < size(); ++index) {
    const trace_step& step = (*this)[index];
    std::vector<int>& follows = follows_[index];
    if (spawn > latest[step.thread] && (*this)[spawn].thread != step.thread)
      follows.push_back(spawn);
    if (step.reads_from >= 0 && (*this)[step.reads_from].thread != step.thread) {
      (step.synchronises ? follows : unacquired[step.thread]).push_back(step.reads_from);
    }
    if (step.kind == step_kind::fence && step.synchronises) {
      follows.insert(follows.end(), unacquired[step.thread].begin(), unacquired[step.thread].end());
      unacquired[step.thread].clear();
    }
    for (int thread = 0; thread < threads_ && step.kind == step_kind::join; ++thread) {
      if (thread != step.thread && latest[thread] > previous_[index])
        follows.push_back(latest[thread]);
    }
    if (step.kind == step_kind::spawn) spawn = index;
    latest[step.thread] = index;
  }
}

// Relacy orders writes as they run.
void trace_edges::infer_coherence() {
  const auto changes = [](const trace_step& step) {
    return is_write(step) || step.kind == step_kind::lock || step.kind == step_kind::unlock;
  };
  std::vector<int> next(whole_.locations.size(), -1);
  for (int index = size() - 1; index >= 0; --index) {
    const trace_step& step = (*this)[index];
    if (step.location < 0) continue;
    overwritten_by_[index] = next[step.location];
    if (changes(step)) next[step.location] = index;
  }
  for (int index = 0; index < size(); ++index) {
    const trace_step& step = (*this)[index];
    if (!step.stale || changes(step) || step.location < 0) continue;
    overwritten_by_[index] =
        step.reads_from >= 0 ? overwritten_by_[step.reads_from] : next[step.location];
  }
}

// A location is one if it is counted up or down, perhaps reset, and never looked at.
void trace_edges::find_statistics() {
  statistics_.assign(whole_.locations.size(), false);
  for (const trace_step& step : whole_.steps) {
    if (step.result_unused && step.location >= 0) statistics_[step.location] = true;
  }
  for (const trace_step& step : whole_.steps) {
    const bool resets = step.kind == step_kind::store && step.order == std::memory_order_relaxed;
    const bool is_idle = (step.result_unused || resets || is_lifetime_step(step)) &&
                         !step.synchronises && !step.culprit;
    if (step.location >= 0 && !is_idle) statistics_[step.location] = false;
  }
}

bool trace_edges::is_statistic(int index) const {
  const int location = (*this)[index].location;
  return location >= 0 && statistics_[location];
}

int trace_edges::source(int index) const {
  return is_statistic(index) ? -1 : std::max((*this)[index].reads_from, -1);
}

void trace_edges::add_causes(std::vector<int> seeds, std::vector<bool>& past) const {
  while (!seeds.empty()) {
    const int index = seeds.back();
    seeds.pop_back();
    if (index < 0 || past[index]) continue;
    past[index] = true;
    seeds.insert(seeds.end(), {previous(index), source(index), (*this)[index].overtakes});
    seeds.insert(seeds.end(), follows(index).begin(), follows(index).end());
  }
}

}  // namespace fencepost::detail
