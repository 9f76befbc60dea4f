// What the search asks of a memory model: its axioms beyond those of coherence.hpp.
#pragma once

#include <memory>
#include <string_view>

#include "graph/graph.hpp"

namespace fencepost::detail::exact {

class axioms {
 public:
  virtual ~axioms() = default;

  // Whether the graph is still consistent with this read or write, which has just been given its
  // source or its place. It is last in its thread, and nothing happens after it. The answer must be
  // yes for a read of the latest write and for a write that goes last: the search does not ask.
  virtual bool allows(const event& added) = 0;
};

// The axioms of the memory model with this name, for one graph.
std::unique_ptr<axioms> make_axioms(std::string_view memory_model, const graph& checked);

}  // namespace fencepost::detail::exact
