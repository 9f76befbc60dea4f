// Ways through the search tree other than all of it in order: a share of it, a random path, and the
// path to one given execution.
#include <algorithm>
#include <utility>

#include "rc11/search.hpp"

namespace fencepost::detail::rc11 {

double search_tree::fraction_done() const {
  double done = 0;
  double share = 1;
  for (std::size_t depth = 0; depth < frames_.size(); ++depth) {
    const frame& level = frames_[depth];
    const std::size_t end =
        depth + 1 < frames_.size() ? frames_[depth + 1].first : alternatives_.size();
    const std::size_t extra = level.has_default ? 1 : 0;
    const std::size_t begun = level.next - level.first + extra;
    share /= static_cast<double>(std::max<std::size_t>(end - level.first + extra, 1));
    if (begun > 1) done += share * static_cast<double>(begun - 1);
  }
  return done;
}

// A default gets half, however many its siblings: revisits that go far back start only under
// defaults, and each has most of an execution still to search.
void search_tree::weigh_frame() {
  frame& top = frames_.back();
  if (top.has_default) weight_ /= 2;
  const std::size_t others = alternatives_.size() - top.first;
  top.weight = weight_ / static_cast<double>(std::max<std::size_t>(others, 1));
  if (top.has_default) foreign_ = !enter_branch(weight_);
}

// Whether to search the branch of the top frame that comes next.
[[gnu::noinline]] bool search_tree::enter_branch(double weight) {
  if (part_depth_ != 0 && frames_.size() > part_depth_) return true;
  weight_ = weight;
  const bool is_part = weight_ * static_cast<double>(share_->granularity) < 1;
  part_depth_ = is_part ? frames_.size() : 0;
  return !is_part || share_->takes(parts_++);
}

// A run that ends above the parts is a part by itself.
bool search_tree::owns_run() {
  if (share_ == nullptr) return true;
  if (part_depth_ != 0) return !foreign_;
  part_depth_ = frames_.size() + 1;
  return share_->takes(parts_++);
}

void search_tree::restart() {
  while (!frames_.empty()) close_frame();
  graph_.clear();
  wandered_ = 0;
}

search_tree::wandering search_tree::wander(std::mt19937_64& random) {
  wandering so_far = wandering::stayed;
  while (wandered_ < frames_.size()) {
    const frame level = frames_[wandered_++];
    const std::size_t end =
        wandered_ < frames_.size() ? frames_[wandered_].first : alternatives_.size();
    const std::size_t branches = end - level.first + (level.has_default ? 1 : 0);
    if (branches == 0) break;
    const std::size_t picked = level.first + random() % branches;
    if (picked == end) continue;
    while (frames_.size() > wandered_) close_frame();
    std::swap(alternatives_[level.first], alternatives_[picked]);
    if (take(frames_.back(), alternatives_[frames_.back().next++])) return wandering::moved;
    so_far = wandering::lost;
  }
  return so_far;
}

void search_tree::restart_for_steering() {
  restart();
  share_ = nullptr;
  foreign_ = false;
  steering_ = true;
}

[[gnu::noinline]] bool search_tree::steer(event& newest, std::uint32_t distance,
                                          std::uint8_t variant) {
  if (distance == 0 && variant == 0) return true;
  if (!frames_.empty() && frames_.back().subject->stamp > newest.stamp) close_frame();
  if (frames_.empty() || frames_.back().subject != &newest) return false;
  graph_.cut_back(newest, graph_.clock_mark());
  for (std::size_t i = frames_.back().first; i < alternatives_.size(); ++i) {
    const alternative each = alternatives_[i];
    std::size_t back = each.slot;
    if (newest.kind == event_kind::read) back = newest.loc->co.size() - 1 - each.target->co_index;
    if (newest.kind == event_kind::write)
      back = each.target != nullptr ? 0 : newest.co_index - back;
    if (back == distance && each.variant == variant) return take(frames_.back(), each);
  }
  return false;
}

}  // namespace fencepost::detail::rc11
