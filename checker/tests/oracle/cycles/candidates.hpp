// The oracle for rc11-lb. It guesses the value of every read, finds each way to give those values
// sources and a coherence order, and keeps the graphs that satisfy the axioms. No execution is
// derived from another, and a value out of thin air is guessed like any other.
#pragma once

#include <cstdint>

#include "../enumerator.hpp"
#include "listing.hpp"

namespace fencepost::oracle::cycles {

// Each includes the one before it.
struct answers {
  behaviours acyclic{};  // those of RC11
  behaviours steady{};   // those that the explorer promises to find
  behaviours allowed{};
  std::uint64_t forbidden = 0;  // graphs that break only the axiom on cycles
};

answers enumerate_candidates(const listing& subject);

// A bound on the number of ways to guess, which is what the time depends on.
double guesses_for(const listing& subject);

}  // namespace fencepost::oracle::cycles
