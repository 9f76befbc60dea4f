// The strategy that follows random paths down the exploration tree. It proves nothing.
//
// If the memory model allows cycles, it looks for cores in some writes of each sample, and begins
// half of the later samples from one of those.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "search/cycles/finder.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class sampling_search final : public strategy {
 public:
  sampling_search(exploration_tree& tree, const search_options& options, memory_model searched);

  conclusion search(runner& model) override;

 private:
  enum class move : std::uint8_t { none, consistent, dead_end };

  run_end take_sample(runner& model);
  run_end begin_sample(runner& model);
  move pick_branches();
  void look_for_cores(runner& model);

  exploration_tree& tree_;
  std::uint64_t samples_;
  std::mt19937_64 random_;
  std::size_t picked_depth_ = 0;  // the frames above it have their branch for this sample
  local_core_queue new_cores_;
  std::optional<core_finder> finder_;
  std::vector<std::string> cores_;
};

}  // namespace fencepost::detail::exact
