#include "search/cycles/held_back.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "search/cycles/shape.hpp"

namespace fencepost::detail::exact {
namespace {

bool reads_other_thread(const core& cyclic, const core_step& step) {
  return step.source != core_step::none && cyclic[step.source].thread != step.thread;
}

bool orders_hold_back(const core_step& read, const core_step& write, outcomes known) {
  if (read.access.address == write.access.address) return true;
  if (!read.access.may_be_overtaken() || (known == outcomes::settled && read.acquires()))
    return true;
  return write.is_store() ? (write.mode & mode::release) != 0 : !write.access.may_overtake();
}

class link_finder {
 public:
  link_finder(const core& cyclic, outcomes known)
      : core_(cyclic), known_(known), on_cycle_(cyclic_steps(cyclic)) {}

  std::vector<cycle_link> find() {
    step_flags is_seen(core_.size());
    for (int index = 0; index < core_.size(); ++index) {
      if (on_cycle_[index] && reads_other_thread(core_, core_[index])) {
        is_seen[core_[index].source] = true;
      }
    }
    for (int write = 0; write < core_.size(); ++write) {
      if (is_seen[write] && on_cycle_[write]) add_links_into(write, write, false);
    }
    return std::move(links_);
  }

 private:
  // A spawn releases and a join acquires, so either holds back like a fence between two threads.
  void add_links_into(int write, int from, bool fenced) {
    for (int at = from; at != core_step::none && on_cycle_[at]; at = core_[at].prev) {
      const core_step& step = core_[at];
      if (step.thread != core_[write].thread) fenced = true;
      if (step.kind == event_kind::fence && step.mode != mode::relaxed) fenced = true;
      if (reads_other_thread(core_, step)) {
        links_.push_back(
            {at, write,
             fenced || orders_hold_back(step, core_[write], known_) || depends(at, write)});
      }
      if (step.kind == event_kind::join) add_links_from_children(write, at);
    }
  }

  void add_links_from_children(int write, int join) {
    core_.for_each_before(join, [&](int last) {
      if (last == core_[join].prev) return;
      for (int at = last; on_cycle_[at] && core_[at].thread == core_[last].thread;
           at = core_[at].prev) {
        if (reads_other_thread(core_, core_[at])) links_.push_back({at, write, true});
        if (core_[at].kind == event_kind::join) add_links_from_children(write, at);
      }
    });
    // What came before the children's spawn reaches the write through them.
    for (int at = core_[join].prev; at != core_step::none && on_cycle_[at]; at = core_[at].prev) {
      const core_step& step = core_[at];
      if (step.kind != event_kind::spawn || (step.children & core_[join].children) == 0) continue;
      add_held_links_before(write, at);
      break;
    }
  }

  void add_held_links_before(int write, int spawn) {
    for (int at = spawn; at != core_step::none && on_cycle_[at]; at = core_[at].prev) {
      if (reads_other_thread(core_, core_[at])) links_.push_back({at, write, true});
    }
  }

  bool depends(int read, int write) const {
    return std::any_of(
        core_.dependencies.begin(), core_.dependencies.end(),
        [&](const dependency& each) { return each.read == read && each.write == write; });
  }

  const core& core_;
  outcomes known_;
  step_flags on_cycle_;
  std::vector<cycle_link> links_;
};

// The links that are not held back on the cheapest way round from the end of `last` to its start.
std::vector<cycle_link> cheapest_cycle_through(const core& cyclic,
                                               const std::vector<cycle_link>& links,
                                               const cycle_link& last) {
  constexpr int unreached = std::numeric_limits<int>::max();
  std::vector<int> cost(cyclic.size(), unreached);
  std::vector<const cycle_link*> reached_by(cyclic.size());
  cost[last.write] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const cycle_link& link : links) {
      const int before = cost[cyclic[link.read].source];
      if (before == unreached || before + (link.held_back ? 0 : 1) >= cost[link.write]) continue;
      cost[link.write] = before + (link.held_back ? 0 : 1);
      reached_by[link.write] = &link;
      changed = true;
    }
  }
  if (cost[cyclic[last.read].source] == unreached) return {};
  std::vector<cycle_link> found{last};
  for (int at = cyclic[last.read].source; at != last.write;
       at = cyclic[reached_by[at]->read].source) {
    if (!reached_by[at]->held_back) found.push_back(*reached_by[at]);
  }
  return found;
}

}  // namespace

std::vector<cycle_link> links_of(const core& cyclic, outcomes known) {
  return link_finder(cyclic, known).find();
}

// Drops the links that begin at a write which no link ends in, until none is left or all are
// cycles.
bool is_grounded(const core& cyclic, const std::vector<cycle_link>& links) {
  std::vector<std::pair<int, int>> edges;
  std::vector<int> entering(cyclic.size());
  for (const cycle_link& link : links) {
    if (!link.held_back) continue;
    edges.emplace_back(cyclic[link.read].source, link.write);
    ++entering[link.write];
  }
  const auto drops = [&](const std::pair<int, int>& edge) {
    if (entering[edge.first] != 0) return false;
    --entering[edge.second];
    return true;
  };
  while (std::erase_if(edges, drops) != 0) continue;
  return edges.empty();
}

std::vector<cycle_link> links_to_hold_back(const core& cyclic,
                                           const std::vector<cycle_link>& links) {
  std::vector<cycle_link> fewest;
  for (const cycle_link& link : links) {
    if (link.held_back) continue;
    std::vector<cycle_link> found = cheapest_cycle_through(cyclic, links, link);
    if (!found.empty() && (fewest.empty() || found.size() < fewest.size()))
      fewest = std::move(found);
  }
  return fewest;
}

}  // namespace fencepost::detail::exact
