// Moments of a sample across which no edge of its graph leads back.
//
// Program order and reads-from lead forwards in time. Only an access that goes behind a write leads
// back, to that write. A cycle cannot cross a cut, so the axioms need look no further back than
// one.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

class closed_cuts {
 public:
  struct cut {
    vector_clock before;
    std::uint64_t events = 0;

    bool follows(const position& step) const { return step.index <= before[step.thread]; }
  };

  explicit closed_cuts(const graph& built) : graph_(built) {}

  void begin_run() { cuts_.assign(1, {}); }
  // Between two steps.
  void add() { cuts_.push_back(now()); }
  // The same, for a cut that no access will ever go behind.
  void settle() { cuts_.assign(1, now()); }
  const cut& settled() const { return cuts_.front(); }

  // For a write that has not settled: the latest cut before it.
  const cut& before(const event& write) const {
    auto found = cuts_.rbegin();
    while (found->follows(write)) ++found;
    return *found;
  }
  // An access has gone behind a write that follows this cut.
  void drop_after(const cut& kept) { cuts_.resize(&kept - cuts_.data() + 1); }

  // Forgotten ones too.
  std::uint64_t events_so_far() const {
    std::uint64_t count = 0;
    for (int thread = 0; thread < graph_.thread_count(); ++thread) {
      count += graph_.events_of(thread).size();
    }
    return count;
  }

 private:
  cut now() const {
    cut made{.before = {}, .events = events_so_far()};
    for (int thread = 0; thread < graph_.thread_count(); ++thread) {
      made.before.steps[thread] = static_cast<std::uint32_t>(graph_.events_of(thread).size());
    }
    return made;
  }

  const graph& graph_;
  std::vector<cut> cuts_;
};

}  // namespace fencepost::detail::exact
