// Decides when a fixed number of workers, who pass work to one another, have all run out of it.
//
// A worker that has no work offers to end the phase, and waits. If it sees work meanwhile, it
// withdraws its offer and goes back for that work. The phase ends when all the offers stand at
// once. A worker must hold no work when it offers, and take none until its offer returns.
//
//  - Each worker's offer() returns true exactly once in each phase.
//  - Whatever any worker did in the phase happens before each of those returns.
//  - The next phase begins at once: there is no reset, and a worker need not wait for the others to
//    return.
//
// One counter holds the offers that stand, those of past phases included. A phase ends when it
// reaches the next multiple of the number of workers, and it never falls below that again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include <fencepost/failure.hpp>
#include <fencepost/padded.hpp>
#include <fencepost/sync.hpp>

namespace fencepost::inline FENCEPOST_BUILD {

class terminator {
 public:
  // Throws std::invalid_argument if there are no workers.
  explicit terminator(std::size_t workers) : workers_(workers) {
    if (workers == 0) detail::fail<std::invalid_argument>("termination needs at least one worker");
  }

  std::size_t workers() const noexcept { return workers_; }

  // True if the phase has ended, and false if sees_work() was true and the offer is withdrawn. It
  // spins briefly, and then yields the processor between looks. sees_work() only reads, and does
  // not throw; it may be out of date, as long as it is right in the end.
  template <class Predicate>
  [[nodiscard]] bool offer(Predicate&& sees_work) noexcept {
    // Releases this worker's part of the phase to "terminator.wait".
    std::uint64_t seen =
        offers_->fetch_add(1, order<"terminator.offer", std::memory_order_release>);
    const std::uint64_t end = (seen / workers_ + 1) * workers_;
    for (;;) {
      spin_until([&] {
        // Acquires every offer: all changes are read-modify-writes, which continue their release
        // sequences.
        seen = offers_->load(order<"terminator.wait", std::memory_order_acquire>);
        return seen >= end || sees_work();
      });
      if (seen >= end) return true;
      // Atomicity alone decides between this and the last offer. The work is acquired when taken.
      if (offers_->compare_exchange_strong(
              seen, seen - 1, order<"terminator.withdraw", std::memory_order_relaxed>)) {
        return false;
      }
    }
  }

 private:
  std::size_t workers_;
  padded<atomic<std::uint64_t>> offers_;
};

}  // namespace fencepost::inline FENCEPOST_BUILD
