// Keeps the graph of a long sample small, by dropping the events that nothing will ask about again.
//
// The caller promises that the graph has settled: no read will take, and no write go before, a
// write that is not now the latest of its location. What is kept is
//
//   - the newest events, for a trace, and the last few of each thread;
//   - each location's latest write, and what a later access could race with: the last plain write,
//     and since then each thread's last access of each kind, unless the address has a new object;
//   - the writes that a thread may still need in order to leave a barrier or a condition variable;
//   - each thread's latest spawn and join.
//
// Only the first group stays in the threads' lists. A pointer to a dropped event is turned to the
// graph's root. Such a graph can be extended and cleared, but not replayed or cut back.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

class forgetting {
 public:
  static constexpr std::size_t newest_kept = 512;
  static constexpr std::size_t kept_of_each_thread = 8;

  explicit forgetting(graph& shrunk) : graph_(shrunk) {}

  // Takes time in proportion to the size of the graph.
  void drop_old_events();

 private:
  void shorten_list(int thread);
  void keep_spawns_and_joins();
  void keep_rivals(const location& loc);
  void keep_signals(const location& loc);
  void keep_states_after(const event& last);
  void keep(const event& wanted);
  bool is_kept(const event& step) const { return kept_[step.stamp] != 0; }
  bool is_listed(const event& step) const;
  bool is_awaited(const location& loc) const;
  void unlink_dropped(location& loc);
  void redirect_pointers(event& step);
  void free_events();
  void free_clocks();

  graph& graph_;
  std::vector<std::uint8_t> kept_;    // by stamp
  std::vector<location*> locations_;  // that the graph uses
  std::vector<bool> is_used_;         // by location::number
};

}  // namespace fencepost::detail::exact
