#include "search/sampling.hpp"

#include <algorithm>
#include <utility>

#include "search/cycles/candidates.hpp"

namespace fencepost::detail::exact {

sampling_search::sampling_search(exploration_tree& tree, const search_options& options,
                                 memory_model searched)
    : tree_(tree), samples_(options.samples), random_(options.seed) {
  if (allows_cycles(searched)) finder_.emplace(tree, new_cores_);
}

conclusion sampling_search::search(runner& model) {
  constexpr int most_misses = 100;
  for (int misses = 0; model.executions() < samples_ && misses < most_misses;) {
    const run_end end = take_sample(model);
    if (end == run_end::failed) return {verdict::failed};
    if (end == run_end::given_up) return {verdict::incomplete};
    misses = end == run_end::complete ? 0 : misses + 1;
  }
  if (model.executions() != 0 && model.executions() < samples_) {
    return {verdict::incomplete, "too few random executions complete to take that many samples"};
  }
  return {verdict::sampled};
}

// From a dead end it goes on as the exhaustive search would, for a while.
run_end sampling_search::take_sample(runner& model) {
  constexpr int most_dead_ends = 1000;
  if (const run_end end = begin_sample(model); end != run_end::complete) return end;
  for (int dead_ends = 0; dead_ends < most_dead_ends;) {
    if (model.out_of_time()) return run_end::given_up;
    run_end end = model.run(*this);
    if (end == run_end::failed || end == run_end::given_up) return end;
    const move made = pick_branches();
    if (made == move::none) {
      end = model.count(end);
      if (end != run_end::failed) look_for_cores(model);
      if (end == run_end::complete || end == run_end::failed) return end;
    }
    if (made != move::consistent) {
      ++dead_ends;
      if (!tree_.advance()) break;
      picked_depth_ = tree_.last_branch_depth();
    }
    if (model.finds_race(tree_.changed())) return run_end::failed;
  }
  return run_end::abandoned;
}

run_end sampling_search::begin_sample(runner& model) {
  constexpr exploration_tree::offers offers = exploration_tree::offers::useful;
  picked_depth_ = 0;
  if (finder_ && !cores_.empty() && random_() % 2 == 0) {
    return finder_->enter(cores_[random_() % cores_.size()], model, offers);
  }
  tree_.restart(offers);
  return run_end::complete;
}

void sampling_search::look_for_cores(runner& model) {
  constexpr std::size_t most_writes = 2;
  if (!finder_ || !model.has_seen_overtaking()) return;
  std::vector<const event*> writes;
  for (const event& step : tree_.explored()) {
    if (has_candidates(step)) writes.push_back(&step);
  }
  for (std::size_t left = std::min(writes.size(), most_writes); left > 0; --left) {
    finder_->look_at(*writes[random_() % writes.size()], model);
  }
  while (std::optional<std::string> found = new_cores_.take()) cores_.push_back(std::move(*found));
}

// Picks a branch in each new frame, until one is not the default.
sampling_search::move sampling_search::pick_branches() {
  move made = move::none;
  while (picked_depth_ < tree_.depth()) {
    const exploration_tree::branching frame = tree_.branching_at(picked_depth_++);
    if (frame.branches() == 0) break;
    const std::size_t picked = random_() % frame.branches();
    if (picked == frame.alternatives) continue;
    tree_.cut_to(picked_depth_);
    if (tree_.take_first(picked)) return move::consistent;
    made = move::dead_end;
  }
  return made;
}

}  // namespace fencepost::detail::exact
