// RC11 (Lahav et al., "Repairing sequential consistency in C/C++11", PLDI 2017), with the release
// sequences of C++20. Every relation is computed in full, from its definition.
#pragma once

#include <atomic>
#include <vector>

#include "generation/program.hpp"
#include "relation.hpp"

namespace fencepost::oracle {

// Mutexes are numbered after the other locations.
inline constexpr int all_locations = location_count + mutex_count;

// A read-modify-write is one event, which reads and writes. A fence does neither, and nor does a
// notify, although it races with a plain write. A choice is a relaxed fence.
struct event {
  static constexpr int none = -1;

  int phase = none;  // initial writes come before every phase
  int thread = 0;
  int location = none;
  bool atomic = false;
  std::memory_order order = std::memory_order_relaxed;
  int source = none;  // the write that it reads
  bool writes = false;
  int written = 0;
  bool on_mutex = false;
  // The same as `phase` and `thread`, within a thread that spawns others.
  int inner_phase = 0;
  int inner_thread = 0;

  bool reads() const { return source != none; }
  bool is_fence() const { return location == none; }
  bool acquires() const {
    return order != std::memory_order_relaxed && order != std::memory_order_release;
  }
  bool releases() const {
    return order != std::memory_order_relaxed && order != std::memory_order_acquire;
  }
};

struct execution {
  std::vector<event> events{};                // each after those before it in program order
  std::vector<std::vector<int>> coherence{};  // of each location

  int size() const { return static_cast<int>(events.size()); }
  int final_value(int location) const { return events[coherence[location].back()].written; }
};

relation program_order(const execution& graph);
relation happens_before(const execution& graph);
// Every axiom but the ban on cycles of program order and reads-from.
bool is_consistent(const execution& graph);
bool has_race(const execution& graph);

}  // namespace fencepost::oracle
