// Bugs that a checker misses if it keeps few old stores, orders writes as they ran, or lets every
// read-modify-write see the newest value. They were written for this suite, against Relacy.
//
// A faulty twin's own orders are unnamed: the audit runs no model that has .expect.
#include <atomic>
#include <optional>

#include <fencepost/model.hpp>

namespace {

using fencepost::atomic;
using fencepost::cell;
using fencepost::check;
using fencepost::order;
using fencepost::parallel;
using fencepost::reach;

void set_two_bits(auto finishing) {
  atomic<unsigned> word{0};
  atomic<bool> done{false};
  parallel(
      [&] {
        for (const unsigned bit : {1U, 2U}) {
          word.fetch_or(bit, order<"known_bugs.two_old.set", std::memory_order_relaxed>);
        }
        done.store(true, finishing);
      },
      [&] {
        if (!done.load(order<"known_bugs.two_old.await", std::memory_order_acquire>)) return;
        check((word.load(order<"known_bugs.two_old.read", std::memory_order_relaxed>) & 1) != 0,
              "the first bit is set");
        reach("done");
      });
}

void clear_then_mark(auto opening) {
  atomic<unsigned> word{2};
  atomic<int> phase{0};
  bool marked = false;
  parallel(
      [&] {
        word.store(0, order<"known_bugs.late_clear.clear", std::memory_order_relaxed>);
        phase.store(1, opening);
      },
      [&] {
        marked = phase.load(order<"known_bugs.late_clear.await", std::memory_order_acquire>) == 1;
        if (marked)
          word.fetch_or(1, order<"known_bugs.late_clear.mark", std::memory_order_relaxed>);
      });
  if (!marked) return;
  check((word.load_plain() & 1) != 0, "the mark outlives the clear");
  reach("marked");
}

void overwrite_released_flag(auto overwrite) {
  cell<int> payload{0};
  atomic<int> flag{0};
  parallel(
      [&] {
        payload.set(7);
        flag.store(1, order<"known_bugs.sequence.head", std::memory_order_release>);
        overwrite(flag);
      },
      [&] {
        if (flag.load(order<"known_bugs.sequence.await", std::memory_order_acquire>) != 2) return;
        check(payload.get() == 7, "the payload is whole");
        reach("read");
      });
}

void drop_two_references(auto dropping) {
  const auto* object = new cell<int>(7);
  atomic<int> references{2};
  fencepost::parallel_n(2, [&](int /*self*/) {
    check(object->get() == 7, "the object is whole");
    if (references.fetch_sub(1, dropping) == 1) delete object;
  });
}

void reread_after_spinning(auto announcing) {
  atomic<int> goal{0};
  atomic<bool> ready{false};
  const auto read_goal = [&] {
    return goal.load(order<"known_bugs.spin.read", std::memory_order_relaxed>);
  };
  parallel(
      [&] {
        goal.store(7, order<"known_bugs.spin.write", std::memory_order_relaxed>);
        ready.store(true, announcing);
      },
      [&] {
        if (read_goal() == 0) reach("read early");
        fencepost::spin_until(
            [&] { return ready.load(order<"known_bugs.spin.await", std::memory_order_acquire>); });
        check(read_goal() == 7, "the goal is the announced one");
      });
}

void construct_and_publish(auto publishing) {
  std::optional<atomic<unsigned>> word;
  atomic<bool> published{false};
  parallel(
      [&] {
        word.emplace(0);
        published.store(true, publishing);
      },
      [&] {
        if (!published.load(order<"known_bugs.construct.await", std::memory_order_acquire>)) return;
        word->fetch_or(1, order<"known_bugs.construct.use", std::memory_order_relaxed>);
        reach("used");
      });
}

void advance_announced_state(auto announcing) {
  atomic<int> state{0};
  atomic<bool> flag{false};
  parallel(
      [&] {
        state.store(1, order<"known_bugs.stale_cas.write", std::memory_order_relaxed>);
        flag.store(true, announcing);
      },
      [&] {
        if (!flag.load(order<"known_bugs.stale_cas.await", std::memory_order_acquire>)) return;
        int expected = 1;
        check(state.compare_exchange_strong(
                  expected, 2, order<"known_bugs.stale_cas.advance", std::memory_order_relaxed>),
              "a strong CAS from the announced state succeeds");
        reach("advanced");
      });
}

void hand_over_credit(auto finishing) {
  atomic<int> credit{0};
  atomic<bool> done{false};
  parallel(
      [&] {
        credit.fetch_add(5, order<"known_bugs.credit.add", std::memory_order_relaxed>);
        done.store(true, finishing);
      },
      [&] {
        const bool finished =
            done.load(order<"known_bugs.credit.await", std::memory_order_acquire>);
        const int taken =
            credit.exchange(0, order<"known_bugs.credit.take", std::memory_order_relaxed>);
        if (!finished) return;
        check(taken == 5, "the credit has arrived");
        reach("taken");
      });
}

}  // namespace

FENCEPOST_MODEL(known_bugs, two_stores_old, .expect = "check",
                .claim = "After a relaxed flag, a load may be two stores old.") {
  set_two_bits(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, two_stores_old_fixed, .must_reach = {"done"},
                .claim = "After a released flag, a load sees the bits set before it.") {
  set_two_bits(order<"known_bugs.two_old.finish", std::memory_order_release>);
}

FENCEPOST_MODEL(known_bugs, late_clear, .expect = "check",
                .claim = "A clear before a relaxed flag may land on top of a mark after it.") {
  clear_then_mark(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, late_clear_fixed, .must_reach = {"marked"},
                .claim = "A clear before a released flag precedes every mark after it.") {
  clear_then_mark(order<"known_bugs.late_clear.open", std::memory_order_release>);
}

FENCEPOST_MODEL(known_bugs, broken_release_sequence, .expect = "data-race",
                .claim = "In C++20, a thread's own relaxed store ends its release sequence.") {
  overwrite_released_flag([](atomic<int>& flag) { flag.store(2, std::memory_order_relaxed); });
}

FENCEPOST_MODEL(known_bugs, broken_release_sequence_fixed, .must_reach = {"read"},
                .claim = "A relaxed read-modify-write continues a release sequence.") {
  overwrite_released_flag([](atomic<int>& flag) {
    flag.exchange(2, order<"known_bugs.sequence.continue", std::memory_order_relaxed>);
  });
}

FENCEPOST_MODEL(known_bugs, relaxed_refcount, .expect = "data-race",
                .claim = "With a relaxed count, destruction races with the other owner's read.") {
  drop_two_references(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, relaxed_refcount_fixed, .check_leaks = true,
                .claim = "With an acq_rel count, the last owner destroys after every read.") {
  drop_two_references(order<"known_bugs.refcount.drop", std::memory_order_acq_rel>);
}

FENCEPOST_MODEL(known_bugs, stale_after_spin, .expect = "check",
                .claim = "Spinning on a relaxed flag does not refresh a value read earlier.") {
  reread_after_spinning(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, stale_after_spin_fixed, .must_reach = {"read early"},
                .claim = "Spinning on a released flag refreshes a value read earlier.") {
  reread_after_spinning(order<"known_bugs.spin.announce", std::memory_order_release>);
}

FENCEPOST_MODEL(known_bugs, unpublished_atomic, .expect = "data-race",
                .claim = "Constructing an atomic is a plain write, which races with its use.") {
  construct_and_publish(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, unpublished_atomic_fixed, .must_reach = {"used"},
                .claim = "A released flag publishes the construction of an atomic.") {
  construct_and_publish(order<"known_bugs.construct.publish", std::memory_order_release>);
}

FENCEPOST_MODEL(known_bugs, stale_failed_cas, .expect = "check",
                .claim = "A strong CAS may fail by reading a stale value.") {
  advance_announced_state(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, stale_failed_cas_fixed, .must_reach = {"advanced"},
                .claim = "After a released flag, a strong CAS from the new value succeeds.") {
  advance_announced_state(order<"known_bugs.stale_cas.announce", std::memory_order_release>);
}

// It fails only through a cycle, so under the memory model rc11 it holds.
FENCEPOST_MODEL(known_bugs, buffered_credit, .expect = "check",
                .claim = "A relaxed flag may overtake the credit that was added before it.") {
  hand_over_credit(std::memory_order_relaxed);
}

FENCEPOST_MODEL(known_bugs, buffered_credit_fixed, .must_reach = {"taken"},
                .claim = "Credit before a released flag arrives.") {
  hand_over_credit(order<"known_bugs.credit.finish", std::memory_order_release>);
}
