#include "search/samples/interleaving.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace fencepost::detail::exact {
namespace {

// The search for an execution of this many events will hardly end, so its samples begin at once.
constexpr std::uint64_t long_execution = 4096;
constexpr std::uint64_t runs_before_samples = 4096;
constexpr std::uint64_t runs_between_batches = 256;
// A sample is all new steps, where a run replays most of its own. This makes samples about a
// tenth of the time.
constexpr std::uint64_t runs_for_each_sample = 20;
// After this many runs a failure is less likely, and samples grow only with the square root.
constexpr std::uint64_t runs_at_full_share = 1 << 20;
constexpr std::uint64_t steps_to_start_a_sample = 8;

}  // namespace

std::uint64_t interleaved_samples::steps_due_after(std::uint64_t runs) const {
  constexpr std::uint64_t first_long_samples = 16;
  const bool is_long = length_ >= long_execution;
  if (!is_long) runs = runs < runs_before_samples ? 0 : runs - runs % runs_between_batches;
  if (runs > runs_at_full_share) {
    runs = static_cast<std::uint64_t>(std::sqrt(static_cast<double>(runs) * runs_at_full_share));
  }
  return length_ * runs / runs_for_each_sample + (is_long ? length_ * first_long_samples : 0);
}

[[gnu::noinline]] std::optional<conclusion> interleaved_samples::take_those_due(std::uint64_t runs,
                                                                                runner& model) {
  const std::uint64_t interval = length_ >= long_execution ? 1 : runs_between_batches;
  next_look_ = runs - runs % interval + interval;
  return spend_up_to(steps_due_after(runs), model);
}

std::optional<conclusion> interleaved_samples::take_last(runner& model) {
  const graph& searched = tree_.explored();
  bool has_met_limit = false;
  for (int thread = 0; thread < searched.thread_count(); ++thread) {
    const event_list& steps = searched.events_of(thread);
    if (steps.size() != 0 && steps.back()->steps >= model.max_steps()) has_met_limit = true;
  }
  if (!has_met_limit || model.out_of_time()) return std::nullopt;
  const std::string reason = model.reason_given_up();
  std::optional<conclusion> reached = spend_up_to(prepared(model).series.limit(), model);
  if (reached && reached->verdict == verdict::failed) return reached;
  return conclusion{verdict::incomplete, reason};
}

interleaved_samples::sampler& interleaved_samples::prepared(const runner& model) {
  constexpr std::uint64_t times_max_steps = 100;
  constexpr std::uint64_t most_steps = 10'000'000;
  if (!sampler_) {
    sampler_ = std::make_unique<sampler>(
        searched_, tree_.spurious_limit(),
        sample_series(seed_, model.max_steps(), times_max_steps, most_steps));
  }
  return *sampler_;
}

// A sample that meets something that cannot be checked is dropped. The search will meet it too.
std::optional<conclusion> interleaved_samples::spend_up_to(std::uint64_t steps, runner& model) {
  if (spent_ >= steps) return std::nullopt;
  auto& [built, run, series] = prepared(model);
  model.use(built);
  while (spent_ < steps && !model.out_of_time()) {
    built.clear();
    const run_end end = model.count_interleaved(run.take(series.next(), model));
    if (end == run_end::failed) {
      return conclusion{.verdict = verdict::failed,
                        .sample = {{run.taken(), run.can_be_listed(model.max_steps()), true}}};
    }
    if (end == run_end::complete) series.note_complete(run.taken());
    spent_ += run.taken().steps + steps_to_start_a_sample;
  }
  model.use(tree_.explored());
  return model.out_of_time() ? std::optional(conclusion{verdict::incomplete}) : std::nullopt;
}

conclusion overdue_samples::search(runner& model) {
  const run_end first = model.run(*this);
  if (first == run_end::failed) return {verdict::failed};
  if (first == run_end::given_up) return {verdict::incomplete};
  samples_.measure_first_execution();
  return samples_.take_those_due(runs_, model).value_or(conclusion{verdict::sampled});
}

}  // namespace fencepost::detail::exact
