// Finds the cores that a search's graphs lead to, and starts the search again from one of them.
//
// Everything outside a core is acyclic, so the exploration tree over a frozen core holds each
// execution with that core once. RC11's executions are those over the empty core.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "search/cycles/judge.hpp"
#include "search/cycles/variations.hpp"
#include "search/strategy.hpp"

namespace fencepost::detail::exact {

// The queue of a process that shares its cores with no other.
class local_core_queue final : public core_queue {
 public:
  bool add(std::uint64_t identity, std::string_view core) override;
  std::optional<std::string> take() override;

 private:
  std::unordered_set<std::uint64_t> added_;
  std::deque<std::string> waiting_;
};

class core_finder {
 public:
  enum class progress : std::uint8_t { done, out_of_time, out_of_room };

  core_finder(exploration_tree& tree, core_queue& found) : tree_(tree), found_(found) {}

  // Between runs: adds to the queue the cores that this write's candidates lead to.
  progress look_at(const event& write, runner& model);

  // Empties the tree and freezes a core of the queue's in its graph. A failure among the core's own
  // steps ends it as `failed`, and otherwise it is `complete`.
  run_end enter(std::string_view stored, runner& model, exploration_tree::offers offers);
  // Of the core that was last entered.
  std::uint64_t identity() const { return identity_; }

  // For a core from a replay token: the same for the queue, or nothing if it is not real now.
  std::optional<std::string> verify(std::string_view stored, runner& model);

 private:
  core_judge& judge();

  exploration_tree& tree_;
  core_queue& found_;
  std::unique_ptr<core_judge> judge_;  // most models never need one
  std::vector<core> proposed_;
  std::unordered_set<std::uint64_t> tried_;    // by identity_with_values()
  std::unordered_set<std::uint64_t> settled_;  // by identity_of()
  std::unordered_set<std::uint64_t> offered_;  // the judge's alternatives, by identity_of()
  variation_marks marks_;
  std::uint64_t identity_ = 0;
};

}  // namespace fencepost::detail::exact
