// The strategy that takes one failing sample again, from its seed.
#pragma once

#include "search/samples/forward_run.hpp"

namespace fencepost::detail::exact {

class sample_repetition final : public strategy {
 public:
  sample_repetition(exploration_tree& tree, memory_model searched, const sample_record& recorded)
      : tree_(tree), run_(tree.explored(), searched, tree.spurious_limit()), recorded_(recorded) {}

  // The verdict is `failed` if the model takes the same steps and fails, and otherwise incomplete.
  conclusion search(runner& model) override;

 private:
  exploration_tree& tree_;
  forward_run run_;
  sample_record recorded_;
};

}  // namespace fencepost::detail::exact
