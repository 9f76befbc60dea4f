// A user's models: one that holds and one that does not.
#include <atomic>

#include <fencepost/model.hpp>

namespace {

void deliver(std::memory_order publish) {
  fencepost::atomic<bool> ready{false};
  fencepost::cell<int> payload{0};
  fencepost::parallel(
      [&] {
        payload.set(7);
        ready.store(true, publish);
      },
      [&] {
        if (ready.load(std::memory_order_acquire)) fencepost::check(payload.get() == 7);
      });
}

}  // namespace

FENCEPOST_MODEL(mailbox, good) { deliver(std::memory_order_release); }

FENCEPOST_MODEL(mailbox, bad) { deliver(std::memory_order_relaxed); }
