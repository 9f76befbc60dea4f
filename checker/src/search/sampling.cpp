#include "search/sampling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "search/cycles/candidates.hpp"

namespace fencepost::detail::exact {
namespace {

// The cost of proposing cores grows faster than the square of this.
std::uint32_t concurrent_events_before(const event& step, int threads) {
  std::uint32_t count = step.index - (*step.common_prefix)[step.thread];
  for (int thread = 0; thread < threads; ++thread) {
    if (thread != step.thread) count += (*step.porf)[thread] - (*step.common_prefix)[thread];
  }
  return count;
}

}  // namespace

sampling_search::sampling_search(exploration_tree& tree, const search_options& options,
                                 memory_model searched)
    : tree_(tree),
      samples_(options.samples),
      seed_(options.seed),
      random_(~options.seed),
      run_(tree.explored(), searched, tree.spurious_limit()) {
  if (allows_cycles(searched)) finder_.emplace(tree, new_cores_);
}

conclusion sampling_search::search(runner& model) {
  constexpr std::uint64_t times_max_steps = 1000;
  // It gives up when so many samples in a row, of so many steps in all, do not complete.
  constexpr int least_misses = 100;
  constexpr std::uint64_t least_missed_steps = 1'000'000;
  constexpr std::uint64_t steps_to_start = 16;
  sample_series series(seed_, model.max_steps(), times_max_steps);
  int misses = 0;
  std::uint64_t missed_steps = 0;
  while (model.executions() < samples_ &&
         (misses < least_misses || missed_steps < least_missed_steps)) {
    if (model.out_of_time()) return {verdict::incomplete};
    const run_end end = take_sample(series, model);
    if (end == run_end::failed) {
      return {.verdict = verdict::failed,
              .sample = {{run_.taken(), run_.can_be_listed(model.max_steps())}}};
    }
    if (end == run_end::given_up) return {verdict::incomplete};
    if (run_.has_met_limit()) {
      return {verdict::incomplete,
              fmt::format("a sample took more than {} steps, which is as far as the model's limit "
                          "(.max_steps) lets one go. It may be in a loop that never ends",
                          series.limit())};
    }
    misses = end == run_end::complete ? 0 : misses + 1;
    missed_steps = misses == 0 ? 0 : missed_steps + run_.taken().steps + steps_to_start;
  }
  if (model.executions() != 0 && model.executions() < samples_) {
    return {verdict::incomplete, "too few random executions complete to take that many samples"};
  }
  return {verdict::sampled};
}

run_end sampling_search::take_sample(sample_series& series, runner& model) {
  constexpr exploration_tree::offers offers = exploration_tree::offers::useful;
  if (finder_ && !cores_.empty() && random_.one_in(2)) {
    const std::string& core = cores_[random_.below(static_cast<std::uint32_t>(cores_.size()))];
    const run_end end = finder_->enter(core, model, offers);
    if (end != run_end::complete) return end;
  } else {
    tree_.restart(offers);
  }
  run_end end = run_.take(series.next(), model);
  if (end != run_end::complete && end != run_end::blocked) return end;
  end = model.count(end);
  if (end == run_end::complete && !tree_.explored().has_core()) series.note_complete(run_.taken());
  if (end != run_end::failed) look_for_cores(model);
  return end;
}

void sampling_search::look_for_cores(runner& model) {
  constexpr std::size_t most_writes = 2;
  constexpr std::uint32_t most_events = 96;
  if (!finder_ || !model.has_seen_overtaking() || !run_.is_whole()) return;
  const graph& sampled = tree_.explored();
  std::vector<const event*> writes;
  for (const event& step : sampled) {
    if (concurrent_events_before(step, sampled.thread_count()) <= most_events &&
        has_candidates(step)) {
      writes.push_back(&step);
    }
  }
  for (std::size_t left = std::min(writes.size(), most_writes); left > 0; --left) {
    finder_->look_at(*writes[random_.below(static_cast<std::uint32_t>(writes.size()))], model);
  }
  while (std::optional<std::string> found = new_cores_.take()) cores_.push_back(std::move(*found));
}

}  // namespace fencepost::detail::exact
