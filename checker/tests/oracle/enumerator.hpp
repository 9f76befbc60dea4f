// The oracle: tries every source for each read and every coherence position for each write, and
// keeps the graphs that satisfy the axioms. It shares no code and no algorithm with the explorer.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "generation/program.hpp"

namespace fencepost::oracle {

struct behaviours {
  // Executions in which every thread finishes, by outcome. They differ in reads-from, coherence,
  // choices or spurious failures, and hold only the last evaluation of a spin, a wait or a lock.
  std::map<std::string, std::uint64_t> outcomes{};
  std::uint64_t executions = 0;
  bool races = false;
  bool hangs = false;  // deadlock or livelock
};

behaviours enumerate(const program& subject);

}  // namespace fencepost::oracle
