// The strategy that visits every consistent graph once, depth first; or a share of them.
//
// The acyclic graphs come first. If the memory model allows cycles, those of each core follow.
// It may take samples between its runs, which can only end it early, with a failure.
#pragma once

#include <optional>
#include <string>

#include "search/cycles/finder.hpp"
#include "search/partition.hpp"
#include "search/samples/interleaving.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class exhaustive_search final : public strategy {
 public:
  exhaustive_search(exploration_tree& tree, const search_options& options, memory_model searched);

  conclusion search(runner& model) override;
  bool decide(event& /*added*/) override { return !share_ || share_->owns_path(); }

 private:
  run_end run_first(runner& model);
  verdict visit_tree(runner& model, run_end first);
  verdict visit_cores(runner& model);
  bool find_cores(runner& model, const event& newest_before_run);
  bool find_cores_from(const event& write, const event& newest, runner& model);

  exploration_tree& tree_;
  std::optional<partition> share_;  // only the acyclic graphs are cut into parts
  local_core_queue own_cores_;
  core_queue& cores_;
  std::optional<core_finder> finder_;
  std::optional<interleaved_samples> samples_;
  std::optional<conclusion> from_samples_;  // if they have ended the search
  std::string message_;
};

}  // namespace fencepost::detail::exact
