// The collector proper. Start reading at collect().
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "heap_access.hpp"
#include "mutator.hpp"
#include "worker_gang.hpp"

namespace collector {

class cycle_leader {
 public:
  cycle_leader(runtime& shared, std::deque<mutator>& mutators);

  // Runs one whole cycle while the mutators carry on, and then checks the heap.
  void collect();

  // Between cycles, while the mutators run.
  void refine_cards();

 private:
  // mark.cpp
  void mark_roots();
  void trace_marked();
  bool try_end_mark();
  void sweep_weak_roots();

  // relocate.cpp
  std::vector<page*> choose_pages();
  void evacuate(const std::vector<page*>& chosen);
  void evacuate(page& from, heap_access& worker);

  template <class Operation>
  void pause(const char* name, Operation&& operation) {
    const fencepost::clock::time_point start = fencepost::clock::now();
    shared_.safepoints.pause(operation);
    own_.record(&journal::pause, start, name);
  }

  std::uint64_t cycle() const { return shared_.colours.cycle(); }
  std::uint64_t free_bytes() const { return shared_.heap.free_pages() * page_bytes; }
  std::uint64_t live_bytes(const page& old) const { return old.live.totals(cycle()).bytes; }

  runtime& shared_;
  std::deque<mutator>& mutators_;
  heap_access own_;
  std::deque<heap_access> workers_;
  worker_gang gang_{settings::workers};  // idle during every pause
};

}  // namespace collector
