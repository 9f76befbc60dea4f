// Leaves out the turns of a loop that only fail and try again.
//
// Take a read that leaves the thread just where an earlier load of that location would have left
// it, had the load seen the same value with no stronger order. The turns between them can be cut
// out of any execution. What remains is an execution too, with the same outcome and no more
// synchronisation, and the search visits that one anyway. So the thread goes no further.
//
// Kokologiannakis, Ren and Vafeiadis (FMCAD 2021) find such loops in a compiler's representation.
// This finds them by looking ahead from both reads.
#pragma once

#include "instrumented/reductions/hooked_read.hpp"
#include "instrumented/threads/loop_watch.hpp"
#include "search/run_control.hpp"

namespace fencepost::detail::instrumented {

// It lives from the read's visit in loop_watch until the engine has answered.
class retry_watch final : private exact::spin_test {
 public:
  explicit retry_watch(const hooked_read& read);

  // It does not return if the execution shows nothing new.
  void finish(atomic_outcome outcome);

 private:
  bool spins_on(std::uint64_t value) override;
  bool stops_on(std::uint64_t value, bool fails_spuriously) override;
  bool is_in_loop();
  bool comes_round(atomic_outcome outcome) const;
  bool stores_again(const loop_watch::atomic_store& store, atomic_outcome outcome) const;
  template <class Test>
  bool has_shorter_way(atomic_outcome outcome, Test could_have_read_at) const;

  const hooked_read& read_;
  std::optional<bool> is_in_loop_;
};

// For a wait on a condition variable, straight after it has chosen to end spuriously. True if the
// thread has only looked since it locked the mutex, and will now look again as it did then: it
// could as well have locked the mutex later.
bool is_spurious_wake_needless(const void* mutex);

}  // namespace fencepost::detail::instrumented
