// How the processes that share one search divide its parts. Each walks past every part in the same
// order, and searches those that it is the first to reach. So one may join at any time.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include <fencepost/options.hpp>

#include "process/shared_cores.hpp"
#include "runtime/failure_notice.hpp"

namespace fencepost::detail {

// How far a worker has got, in the order of the whole search. A part's owner stands before those
// who passed it by, since they have gone on to what follows the part.
constexpr std::uint64_t position_at(std::uint64_t part, bool owned) {
  return 2 * part + (owned ? 1 : 2);
}

// Cores come after all the parts, and in no fixed order.
inline constexpr std::uint64_t position_of_cores = std::numeric_limits<std::uint64_t>::max();

// Common to all the workers.
struct part_claims {
  std::atomic<std::uint64_t> unclaimed{0};  // the first part that nobody has reached
  // Workers stop beyond this position. It changes only while there are none.
  std::uint64_t last_position = std::numeric_limits<std::uint64_t>::max();
  shared_cores cores;

  bool claim(std::uint64_t part) {
    std::uint64_t seen = unclaimed.load(std::memory_order_relaxed);
    // It never moves past `part` except by a claim of it, so one attempt decides.
    return seen <= part && unclaimed.compare_exchange_strong(seen, part + 1);
  }
};

// Written by one worker, and read by its parent.
struct worker_status {
  search_monitor monitor;
  failure_notice notice;
  std::atomic<std::uint64_t> position{0};
  // Read only after the worker has answered.
  std::uint64_t offered = 0;
  std::uint64_t taken = 0;
  std::uint64_t cores_taken = 0;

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

// For search_share::cores.
class worker_cores final : public core_queue {
 public:
  worker_cores(worker_status& status, part_claims& claims) : status_(status), claims_(claims) {}

  bool add(std::uint64_t identity, std::string_view core) override {
    return claims_.cores.add(identity, core);
  }

  std::optional<std::string> take() override {
    if (claims_.last_position != position_of_cores) return std::nullopt;
    std::optional<std::string> next = claims_.cores.take();
    if (!next) return next;
    ++status_.cores_taken;
    status_.position.store(position_of_cores, std::memory_order_relaxed);
    return next;
  }

 private:
  worker_status& status_;
  part_claims& claims_;
};

}  // namespace fencepost::detail
