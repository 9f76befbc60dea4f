// The strategy that takes random executions, each of which runs forwards. It proves nothing.
//
// If the memory model allows cycles, it looks for cores in some writes of each short sample, and
// begins half of the later samples from one of those.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/cycles/finder.hpp"
#include "search/samples/forward_run.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class sampling_search final : public strategy {
 public:
  sampling_search(exploration_tree& tree, const search_options& options, memory_model searched);

  conclusion search(runner& model) override;

 private:
  run_end take_sample(sample_series& series, runner& model);
  void look_for_cores(runner& model);

  exploration_tree& tree_;
  std::uint64_t samples_;
  std::uint64_t seed_;
  random_numbers random_;
  forward_run run_;
  local_core_queue new_cores_;
  std::optional<core_finder> finder_;
  std::vector<std::string> cores_;
};

}  // namespace fencepost::detail::exact
