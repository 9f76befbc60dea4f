#include "search/partition.hpp"

#include <algorithm>
#include <utility>

namespace fencepost::detail::exact {

// A default gets half, however many its siblings: revisits that go far back start only under
// defaults, and each has most of an execution still to search.
void partition::weigh_new_frames() {
  while (part_depth_ == 0 && weights_.size() < tree_.depth()) {
    const exploration_tree::branching frame = tree_.branching_at(weights_.size());
    if (frame.has_default) weight_ /= 2;
    weights_.push_back(weight_ / static_cast<double>(std::max<std::size_t>(frame.alternatives, 1)));
    if (frame.has_default) foreign_ = !enter_branch(weights_.size(), weight_);
  }
}

// Whether to search the branch that comes next in the frame at this depth.
bool partition::enter_branch(std::size_t depth, double weight) {
  weight_ = weight;
  const bool is_part = weight_ * static_cast<double>(share_.granularity) < 1;
  part_depth_ = is_part ? depth : 0;
  return !is_part || share_.takes(parts_++);
}

// A run that ends above the parts is a part by itself.
bool partition::owns_run() {
  weigh_new_frames();
  if (part_depth_ != 0) return !foreign_;
  part_depth_ = tree_.depth() + 1;
  return share_.takes(parts_++);
}

bool partition::advance() {
  for (;;) {
    if (std::exchange(foreign_, false)) tree_.cut_to(part_depth_);
    if (!tree_.backtrack()) return false;
    if (const std::size_t depth = tree_.depth(); part_depth_ == 0 || depth <= part_depth_) {
      weights_.resize(depth);
      if (!enter_branch(depth, weights_.back())) {
        tree_.skip_next();
        continue;
      }
    }
    const bool consistent = tree_.take_next();
    weigh_new_frames();
    if (consistent) return true;
  }
}

}  // namespace fencepost::detail::exact
