// The strategy that visits every consistent graph once, depth first; or a share of them.
#pragma once

#include <optional>

#include "search/partition.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

class exhaustive_search final : public strategy {
 public:
  exhaustive_search(exploration_tree& tree, const search_options& options);

  conclusion search(runner& model) override;
  bool decide(event& /*added*/) override { return !share_ || share_->owns_path(); }

 private:
  verdict visit_all(runner& model);

  exploration_tree& tree_;
  std::optional<partition> share_;
};

}  // namespace fencepost::detail::exact
