// How the processes that share one search divide its parts. Each walks past every part in the same
// order, and searches those that it is the first to reach. So one may join at any time.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include <fencepost/options.hpp>

namespace fencepost::detail {

// How far a worker has got, in the order of the whole search. A part's owner stands before those
// who passed it by, since they have gone on to what follows the part.
constexpr std::uint64_t position_at(std::uint64_t part, bool owned) {
  return 2 * part + (owned ? 1 : 2);
}

// Common to all the workers.
struct part_claims {
  std::atomic<std::uint64_t> unclaimed{0};  // the first part that nobody has reached
  // Workers stop beyond this position. It changes only while there are none.
  std::uint64_t last_position = std::numeric_limits<std::uint64_t>::max();

  bool claim(std::uint64_t part) {
    std::uint64_t seen = unclaimed.load(std::memory_order_relaxed);
    // It never moves past `part` except by a claim of it, so one attempt decides.
    return seen <= part && unclaimed.compare_exchange_strong(seen, part + 1);
  }
};

// Written by one worker, and read by its parent.
struct worker_status {
  search_monitor monitor;
  std::atomic<std::uint64_t> position{0};
  // Read only after the worker has answered.
  std::uint64_t offered = 0;
  std::uint64_t taken = 0;

  // For search_share::takes. `wanted` is false for a part of another machine's shard.
  bool takes(std::uint64_t part, bool wanted, part_claims& claims) {
    const bool owned =
        wanted && position_at(part, true) <= claims.last_position && claims.claim(part);
    offered += wanted ? 1 : 0;
    taken += owned ? 1 : 0;
    position.store(position_at(part, owned), std::memory_order_relaxed);
    if (position_at(part, owned) > claims.last_position) monitor.stop = true;
    return owned;
  }
};

}  // namespace fencepost::detail
