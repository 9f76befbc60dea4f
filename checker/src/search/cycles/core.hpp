// A core: the events of an execution that lie on a cycle of program order and reads-from, and all
// that comes before them. docs/architecture.md says how the search uses cores.
//
// It is kept apart from any graph, so that it can be changed, stored and run again. Plain accesses
// are left out, since they follow from the rest.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

// An update is one step, of kind `read`.
struct core_step {
  static constexpr int none = -1;
  // Leaves room between two stores for those that a trial adds, and for chains of updates.
  static constexpr int rank_shift = 40;

  std::uint8_t thread = 0;
  operation op = operation::none;
  event_kind kind = event_kind::fence;
  std::uint8_t variant = 0;
  std::uint8_t mode = mode::relaxed;  // of a store or a fence
  bool writes = false;
  bool is_extra = false;       // the thread took it only once the cycle had changed its values
  bool may_fail_anew = false;  // a weak CAS that the cycle has made match
  int source = none;           // the step that it reads, or none for the latest plain write
  int prev = none;             // in program order, or the spawn that began the thread
  // The place in coherence order of a store, or of the plain write that a read takes.
  std::uint64_t rank = 0;
  std::uint64_t value = 0;           // read or chosen
  std::uint64_t written = 0;         // or, for a CAS that fails, what it would have written
  thread_set children = 0;           // of a spawn or a join
  thread_set had_acquired_from = 0;  // by a read, in the graph that proposed the core
  // These are not stored, but learnt again from each run.
  access_payload access{};
  const site* at = nullptr;

  bool is_read() const { return kind == event_kind::read; }
  bool is_store() const { return kind == event_kind::write; }
  bool may_write() const {
    return is_store() || (is_read() && access.rule.updates != update_rule::never);
  }
  bool acquires() const {
    return ((!is_read() ? mode
             : writes   ? access.rule.update_mode
                        : access.rule.read_mode) &
            mode::acquire) != 0;
  }
  // Gives a read this value, and works out what it then writes.
  void take_value(std::uint64_t read);
};

// The step for an event that has its source or its place, without the links to other steps.
core_step step_of(const event& taken);
// Whether a core has a step for it.
bool is_core_step(operation op);

struct dependency {
  int read;
  int write;
};

// Its steps are always in an order that keeps to program order, spawns and joins.
struct core {
  std::vector<core_step> steps;
  std::vector<dependency> dependencies;  // those that probes found
  bool has_addresses = true;             // not if it was stored

  int size() const { return static_cast<int>(steps.size()); }
  core_step& operator[](int index) { return steps[index]; }
  const core_step& operator[](int index) const { return steps[index]; }

  // The graph's frozen events, and those in the causal prefix of `last` if it is not null. Each
  // step's event is added to `events`.
  static core of(const graph& searched, const event* last, std::vector<const event*>& events);

  // Sets each step's `prev`.
  void link_threads();
  // Keeps these steps, in this order. False if one of them reads a step that is not kept.
  bool rearrange(const std::vector<int>& order);

  // Gives each read its source's value, once. A read of its own thread's CAS that now fails takes
  // the value that the CAS read. Returns whether anything changed.
  bool pass_values_on();

  // Calls visit(earlier) for each step that this one follows directly: in program order, or for a
  // join in its children.
  template <class Visitor>
  void for_each_before(int index, Visitor visit) const {
    if (steps[index].prev != core_step::none) visit(steps[index].prev);
    if (steps[index].kind != event_kind::join) return;
    thread_set wanted = steps[index].children;
    for (int earlier = index - 1; wanted != 0 && earlier >= 0; --earlier) {
      const core_step& step = steps[earlier];
      if ((wanted & thread_bit(step.thread)) != 0) visit(earlier);
      wanted &= ~thread_bit(step.thread);
      if (step.kind == event_kind::spawn) wanted &= ~step.children;
    }
  }

  // By its own order, or by a fence before it.
  bool may_release(int write) const;

  // A number that sorts the writes of one location in coherence order: stores by their ranks, and
  // each chain of updates straight after its head.
  std::uint64_t coherence_key(int write) const;
  // The same for the write that a read takes, which may be a plain one.
  std::uint64_t key_of_source(int read) const;
};

}  // namespace fencepost::detail::exact
