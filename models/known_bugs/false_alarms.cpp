// Correct programs that other checkers have rejected. The first two are reductions of public
// reports.
#include <atomic>

#include <fencepost/model.hpp>

namespace {

using fencepost::atomic;
using fencepost::cell;
using fencepost::check;
using fencepost::order;
using fencepost::parallel;
using fencepost::reach;

// Its failure order acquires, although its success order does not.
bool claim_empty_flag(atomic<int>& flag) {
  int expected = 0;
  return flag.compare_exchange_strong(
      expected, 2, order<"known_bugs.failed_cas.success", std::memory_order_release>,
      order<"known_bugs.failed_cas.failure", std::memory_order_acquire>);
}

}  // namespace

FENCEPOST_MODEL(known_bugs, seq_cst_store_buffering, .must_reach = {"x first", "y first", "both"},
                .claim = "After loom issue 180: seq_cst stores are never both missed.") {
  atomic<bool> x{false};
  atomic<bool> y{false};
  const auto raise_and_look = [](atomic<bool>& own, const atomic<bool>& other) {
    own.store(true, order<"known_bugs.store_buffering.store", std::memory_order_seq_cst>);
    return other.load(order<"known_bugs.store_buffering.load", std::memory_order_seq_cst>);
  };
  bool saw_x = false;
  bool saw_y = false;
  parallel([&] { saw_y = raise_and_look(x, y); }, [&] { saw_x = raise_and_look(y, x); });
  check(saw_x || saw_y, "one of the stores is seen");
  reach(saw_x && saw_y ? "both" : (saw_x ? "x first" : "y first"));
}

FENCEPOST_MODEL(known_bugs, exchange_is_atomic, .must_reach = {"store first", "exchange first"},
                .claim = "After loom issue 254: an exchange never erases a store that it missed.") {
  atomic<bool> x{false};
  bool read = false;
  parallel([&] { x.store(true, order<"known_bugs.exchange.store", std::memory_order_relaxed>); },
           [&] {
             read = x.exchange(false, order<"known_bugs.exchange.swap", std::memory_order_relaxed>);
           });
  check(read || x.load_plain(), "the store is read, or lands last");
  reach(read ? "store first" : "exchange first");
}

FENCEPOST_MODEL(known_bugs, failed_cas_acquires, .must_reach = {"failed"},
                .claim = "A CAS that fails has its failure order, even if success only releases.") {
  cell<int> payload{0};
  atomic<int> flag{0};
  parallel(
      [&] {
        payload.set(7);
        flag.store(1, order<"known_bugs.failed_cas.publish", std::memory_order_release>);
      },
      [&] {
        if (claim_empty_flag(flag)) return;
        check(payload.get() == 7, "the payload is whole");
        reach("failed");
      });
}

// The model above has no use for the success order, and this one shows what it is for.
FENCEPOST_MODEL(known_bugs, successful_cas_releases, .must_reach = {"claimed"},
                .claim = "The same CAS has its success order when it succeeds.") {
  cell<int> payload{0};
  atomic<int> flag{0};
  parallel(
      [&] {
        payload.set(7);
        claim_empty_flag(flag);
      },
      [&] {
        if (flag.load(order<"known_bugs.failed_cas.watch", std::memory_order_acquire>) != 2) return;
        check(payload.get() == 7, "the payload is whole");
        reach("claimed");
      });
}
