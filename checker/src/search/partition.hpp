// Cuts the exploration tree into parts, for processes that share one search.
//
// Each branch has a weight, a guess at how much of the tree lies under it, and the first branch on
// a path that is light enough is a part. Every process walks the tree above the parts, so all of
// them number the parts alike.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <fencepost/options.hpp>

#include "search/tree.hpp"

namespace fencepost::detail::exact {

class partition {
 public:
  partition(exploration_tree& tree, const search_share& share) : tree_(tree), share_(share) {}

  // After a new event: false if its default begins a part that is not ours.
  bool owns_path() {
    if (part_depth_ == 0) weigh_new_frames();
    return !foreign_;
  }
  // Whether the run that just ended is ours to count.
  bool owns_run();
  // exploration_tree::advance(), without the parts of others.
  bool advance();

  std::uint64_t parts() const { return parts_; }
  // The one that the search is in, or about to begin.
  std::uint64_t part() const { return part_depth_ != 0 ? parts_ - 1 : parts_; }

 private:
  void weigh_new_frames();
  bool enter_branch(std::size_t depth, double weight);

  exploration_tree& tree_;
  const search_share& share_;
  std::vector<double> weights_;  // of each alternative, for the frames down to the current part
  double weight_ = 1;
  std::uint64_t parts_ = 0;
  std::size_t part_depth_ = 0;  // frames up to the one whose branch is the current part, or 0
  bool foreign_ = false;
};

}  // namespace fencepost::detail::exact
