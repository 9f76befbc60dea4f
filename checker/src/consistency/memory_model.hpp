// What the search asks of a memory model: its axioms beyond those of coherence.hpp.
#pragma once

#include <memory>

#include <fencepost/vocabulary.hpp>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

class axioms {
 public:
  virtual ~axioms() = default;

  // Whether the graph is still consistent with this read or write, which has just been given its
  // source or its place. It is last in its thread, and nothing happens after it. The answer must be
  // yes for a read of the latest write and for a write that goes last: the search does not ask.
  virtual bool allows(const event& added) = 0;
  // The same question of every event, for a graph that the search did not build step by step.
  virtual bool allows_whole_graph() = 0;
};

std::unique_ptr<axioms> make_axioms(memory_model wanted, const graph& checked);

// Whether it has the cycles of search/cycles/held_back.hpp, and not only acyclic executions.
bool allows_cycles(memory_model wanted);

}  // namespace fencepost::detail::exact
