// RC11's one axiom that the search's choices can break: that psc, the order of seq_cst operations,
// has no cycle (Lahav et al., PLDI 2017).
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "consistency/memory_model.hpp"

namespace fencepost::detail::exact {

// Searches psc backwards. Program order is part of psc, so what a search has reached is a prefix of
// each thread, and one number per thread records it.
class rc11_axioms final : public axioms {
 public:
  explicit rc11_axioms(const graph& checked) : graph_(checked) {}

  bool allows(const event& added) override {
    if (graph_.sc_events() < 2) return true;
    const event& write = added.kind == event_kind::read ? *added.source : added;
    // With the latest write, nothing in psc follows it.
    if (write.co_index + 1 == added.loc->co.size() || !added.is_atomic()) return true;
    return !closes_cycle(added);
  }
  bool allows_whole_graph() override;

 private:
  // How far one search has gone through a location's coherence order.
  struct progress {
    std::uint64_t search = 0;
    std::uint32_t sources_seen = 0;
    std::uint32_t fences_seen = 0;
  };

  bool closes_cycle(const event& added);
  bool precedes_itself(const event& start);
  void expand(const event& node);
  void expand_fence(const event& fence);
  void add_scb_sources_of(const event& target);
  void add_same_location_sources_of(const event& read);
  bool add_sources_by_coherence(const event& read, std::size_t limit);
  void add_sources_in_thread(const event& read, int thread, std::uint32_t covered);
  void add_writes_and_readers_before(const location& loc, std::uint32_t slot);
  void add_fences_eco_before(const event& read);
  void add_source(const event& source);
  void add_fences_before(const event& point);
  void add_fences_within(const vector_clock& clock, int except_thread);
  void reach(int thread, std::uint32_t index);
  bool is_common(const event& checked) const {
    return checked.index <= (*common_prefix_)[checked.thread];
  }
  progress& progress_at(const location& loc);

  const graph& graph_;
  const vector_clock* common_prefix_ = nullptr;
  vector_clock reached_;   // every seq_cst event up to here precedes the start
  vector_clock expanded_;  // and these have had their own predecessors added
  vector_clock fenced_;    // events that have been expanded as happening before a fence
  thread_set unexpanded_ = 0;
  std::uint64_t search_ = 0;
  std::vector<progress> progress_;  // by location::number
  // For locations with many accesses: this search has added all of those up to here as sources.
  std::map<const location*, vector_clock> covered_;
};

}  // namespace fencepost::detail::exact
