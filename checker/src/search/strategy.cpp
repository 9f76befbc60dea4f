// The list of strategies.
#include "search/strategy.hpp"

#include "search/exhaustive.hpp"
#include "search/replay.hpp"
#include "search/samples/interleaving.hpp"
#include "search/samples/repetition.hpp"
#include "search/sampling.hpp"

namespace fencepost::detail::exact {

std::unique_ptr<strategy> make_strategy(exploration_tree& tree, const search_options& options,
                                        memory_model searched) {
  if (options.schedule) {
    const std::optional<schedule> plan = decode_schedule(*options.schedule);
    if (plan && plan->sample)
      return std::make_unique<sample_repetition>(tree, searched, *plan->sample);
    return std::make_unique<replay_search>(tree, *options.schedule);
  }
  if (options.samples != 0 && options.interleaves_samples) {
    return std::make_unique<overdue_samples>(tree, options, searched);
  }
  if (options.samples != 0) return std::make_unique<sampling_search>(tree, options, searched);
  return std::make_unique<exhaustive_search>(tree, options, searched);
}

}  // namespace fencepost::detail::exact
