// A run that leaves the exploration tree: its script says what each operation does, in a graph of
// the script's choosing.
#pragma once

#include <cstdint>

#include "graph/graph.hpp"
#include "search/run_control.hpp"

namespace fencepost::detail::exact {

// What becomes of a failure in a run.
enum class errors : std::uint8_t {
  reported,  // it ends the run
  deferred,  // the run goes on as far as it can, and then ends with its first failure
  ignored,   // the same, but nothing is a failure: not even a crash or an endless loop
};

class script : public run_control, public thread_order {
 public:
  struct announcement {
    int thread = 0;
    operation op = operation::none;
    const void* address = nullptr;
    const site* at = nullptr;
    std::uint64_t operand = 0;
  };

  virtual graph& built() = 0;
  // Hears of each operation before it is added. Returns whether it must wait for its turn.
  virtual bool announce(const announcement& next) = 0;
  // These stand in for the tree's add_read(), add_write() and add_choice().
  virtual void add_access(event& access) = 0;
  virtual void add_choice(event& choice) = 0;
  // After a run whose errors were ignored: the threads that a bad address or a division stopped.
  virtual void note_faults(thread_set faulted) = 0;

  const thread_order* order() const final { return this; }

 protected:
  ~script() = default;
};

}  // namespace fencepost::detail::exact
