// Makes listings in which each thread reads what the one before it goes on to write.
//
// Only the lowest bit of a number decides a branch or an address, and a number that is stored keeps
// all its bits. So the few values that the explorer tries show the dependencies that all values do.
#pragma once

#include <cstdint>
#include <vector>

#include "listing.hpp"

namespace fencepost::oracle::cycles {

enum class family : std::uint8_t {
  steady,     // what a thread reads does not change its atomic steps before its write
  diverging,  // it does: there is a branch, a retry or a computed address in between
  symmetric,  // steady, and with twins
  contended,  // each link of the ring has several accesses, most of them updates
};

listing make_ring(family wanted, std::uint64_t seed);

// Those with one statement fewer, or one that is simpler.
std::vector<listing> simpler_than(const listing& subject);

}  // namespace fencepost::oracle::cycles
