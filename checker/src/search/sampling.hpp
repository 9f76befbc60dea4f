// The strategy that follows random paths down the exploration tree. It proves nothing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class sampling_search final : public strategy {
 public:
  sampling_search(exploration_tree& tree, const search_options& options)
      : tree_(tree), samples_(options.samples), random_(options.seed) {}

  conclusion search(runner& model) override;

 private:
  enum class move : std::uint8_t { none, consistent, dead_end };

  run_end take_sample(runner& model);
  move pick_branches();

  exploration_tree& tree_;
  std::uint64_t samples_;
  std::mt19937_64 random_;
  std::size_t picked_depth_ = 0;  // the frames above it have their branch for this sample
};

}  // namespace fencepost::detail::exact
