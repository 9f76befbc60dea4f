// The axiom of x86-TSO (Owens et al., TPHOLs 2009), for the machine accesses in a graph: those that
// --assume-x86 makes of volatile accesses, assembly and prebuilt code.
//
// Preserved program order, coherence, from-reads and reads-from between threads have no cycle
// together. Every preserved pair here has a machine access at one end, so C++ atomics keep their
// own weaker meaning among themselves. A locked instruction lies between two seq_cst fences.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

class x86_tso_axiom {
 public:
  explicit x86_tso_axiom(const graph& checked) : graph_(checked) {}

  // Searches forwards, so it costs only as much as lies after the event.
  bool is_on_cycle(const event& start);

 private:
  static constexpr int order_kinds = 4;

  std::uint64_t& reached_in(const event& step) {
    return reached_in_[step.thread][step.index - graph_.events_of(step.thread).forgotten()];
  }
  void reach(const event& next);
  void follow_communication(const event& from);
  void follow_program_order(unsigned kinds, int thread, std::uint32_t after);
  void follow_threads(const event& from);

  const graph& graph_;
  std::uint64_t search_ = 0;
  std::vector<const event*> unexpanded_;
  std::array<std::vector<std::uint64_t>, thread_numbers> reached_in_;  // a search, by index
  // For each kind of preserved order: how many of a thread's last events have been offered it.
  std::array<vector_clock, order_kinds> offered_;
};

}  // namespace fencepost::detail::exact
