// The path through the tree of decisions that a depth-first search is on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace fencepost::detail::relacy {

class choice_tree {
 public:
  // Starts an execution at the root.
  void rewind() { depth_ = 0; }

  // `history` is a hash of the execution so far. Empty if an earlier execution came this way with
  // another history or another count.
  std::optional<unsigned> decide(unsigned count, std::uint64_t history) {
    if (depth_ == path_.size()) path_.push_back({history, count, 0});
    const node& here = path_[depth_++];
    if (here.history != history || here.count != count) return std::nullopt;
    return here.taken;
  }

  // Whether this execution has made all the decisions that it was meant to repeat.
  bool caught_up() const { return depth_ == path_.size(); }

  // Moves to the next path, or returns false if this was the last.
  bool advance() {
    while (!path_.empty() && path_.back().taken + 1 == path_.back().count) path_.pop_back();
    if (path_.empty()) return false;
    ++path_.back().taken;
    return true;
  }

  std::vector<unsigned> taken() const {
    std::vector<unsigned> choices(depth_);
    for (std::size_t i = 0; i < depth_; ++i) choices[i] = path_[i].taken;
    return choices;
  }

  // The share of the tree before this path, if sibling subtrees were of one size.
  double fraction() const {
    double done = 0;
    double width = 1;
    for (const node& each : path_) {
      width /= each.count;
      done += width * each.taken;
    }
    return done;
  }

 private:
  struct node {
    std::uint64_t history;
    unsigned count;
    unsigned taken;
  };

  std::vector<node> path_;
  std::size_t depth_ = 0;
};

}  // namespace fencepost::detail::relacy
