// Frozen: the stored tokens, ledger and shards describe these steps and these lines.
//
// Each model in `fails` gives a token for each engine that finds its failure. Between them and
// those of instrumented.cpp, the tokens hold every kind of operation and of decision that a
// schedule has.
#include <chrono>
#include <mutex>
#include <string>

#include <fencepost/model.hpp>

namespace {

using fencepost::atomic;
using fencepost::cell;
using fencepost::check;
using fencepost::parallel;
using lock = std::unique_lock<fencepost::mutex>;

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;

// Two threads wait, and notify_one picks one of them.
void wake_one_of_two(int forbidden) {
  fencepost::mutex guard;
  fencepost::condition_variable changed;
  cell<int> waiting{0};
  cell<bool> woken{false};
  const auto waiter = [&](int number) {
    lock held(guard);
    waiting.set(waiting.get() + 1);
    changed.wait(held);
    check(woken.get() || number != forbidden, "the other waiter is picked");
    woken.set(true);
    changed.notify_all();
  };
  parallel([&] { waiter(1); }, [&] { waiter(2); },
           [&] {
             const lock held(guard);
             fencepost::assume(waiting.get() == 2);
             changed.notify_one();
           });
}

}  // namespace

FENCEPOST_MODEL(fails, every_update) {
  atomic<unsigned> word{1};
  parallel(
      [&] {
        word.fetch_add(6, relaxed);
        word.fetch_sub(1, acquire);
        word.fetch_and(3, release);
        word.fetch_or(8, std::memory_order_acq_rel);
        word.fetch_xor(1);
      },
      [&] {
        unsigned expected = 0;
        word.compare_exchange_strong(expected, 5, acquire, relaxed);
        if (!word.compare_exchange_strong(expected, 4)) return;
        check(word.exchange(0, relaxed) != 13, "the updates do not interleave");
      });
}

FENCEPOST_MODEL(fails, stale_read) {
  atomic<int> data{0};
  atomic<bool> flag{false};
  parallel(
      [&] {
        data.store(1, relaxed);
        data.store(2, relaxed);
        flag.store(true, relaxed);
      },
      [&] { check(!flag.load(relaxed) || data.load(relaxed) != 0, "the data follows the flag"); });
}

FENCEPOST_MODEL(fails, read_of_a_later_thread) {
  atomic<int> data{0};
  parallel([&] { check(data.load(relaxed) == 0, "the load comes first"); },
           [&] { data.store(1, relaxed); });
}

FENCEPOST_MODEL(fails, store_earlier_in_coherence) {
  atomic<int> x{0};
  atomic<int> y{0};
  parallel(
      [&] {
        x.store(1, relaxed);
        y.store(2, relaxed);
      },
      [&] {
        y.store(1, relaxed);
        x.store(2, relaxed);
      });
  check(x.load(relaxed) + y.load(relaxed) != 2, "some second store is last");
}

FENCEPOST_MODEL(fails, weak_fence) {
  atomic<int> x{0};
  atomic<int> y{0};
  cell<int> saw_x{0};
  cell<int> saw_y{0};
  parallel(
      [&] {
        x.store(1, relaxed);
        fencepost::fence(std::memory_order_seq_cst);
        saw_y.set(y.load(relaxed));
      },
      [&] {
        y.store(1, relaxed);
        fencepost::fence(std::memory_order_acq_rel);
        saw_x.set(x.load(relaxed));
      });
  check(saw_x.get() + saw_y.get() != 0, "one thread sees the other");
}

FENCEPOST_MODEL(fails, spurious_cas) {
  atomic<int> word{0};
  parallel([&] {
    int expected = 0;
    check(word.compare_exchange_weak(expected, 1), "a weak CAS succeeds");
  });
}

FENCEPOST_MODEL(fails, choice) {
  parallel([] { check(fencepost::choose(4) != 2, "the third alternative is not taken"); });
}

FENCEPOST_MODEL(fails, atomic_wait) {
  atomic<int> stage{0};
  parallel(
      [&] {
        stage.wait(0, acquire);
        check(stage.load(relaxed) != 3, "the waiter runs before the last stage");
      },
      [&] {
        stage.store(1, release);
        stage.notify_one();
        stage.store(2, release);
        stage.notify_all();
        stage.store(3, release);
      });
}

FENCEPOST_MODEL(fails, try_lock) {
  fencepost::mutex guard;
  parallel([&] { const lock held(guard); },
           [&] { check(lock(guard, std::try_to_lock).owns_lock(), "the mutex is free"); });
}

FENCEPOST_MODEL(fails, notify_one_picks_first, .spurious = 0) { wake_one_of_two(1); }

FENCEPOST_MODEL(fails, notify_one_picks_second, .spurious = 0) { wake_one_of_two(2); }

FENCEPOST_MODEL(fails, notify_all, .spurious = 0) {
  fencepost::mutex guard;
  fencepost::condition_variable changed;
  parallel(
      [&] {
        lock held(guard);
        check(changed.wait_for(held, std::chrono::seconds(1)) == std::cv_status::timeout,
              "nobody notifies");
      },
      [&] { changed.notify_all(); });
}

FENCEPOST_MODEL(fails, spurious_wake) {
  fencepost::mutex guard;
  fencepost::condition_variable changed;
  parallel([&] {
    lock held(guard);
    check(changed.wait_for(held, std::chrono::seconds(1)) == std::cv_status::timeout,
          "a wait that nobody notifies times out");
  });
}

FENCEPOST_MODEL(fails, timeout, .spurious = 0) {
  fencepost::mutex guard;
  fencepost::condition_variable changed;
  parallel([&] {
    lock held(guard);
    check(changed.wait_for(held, std::chrono::seconds(1)) != std::cv_status::timeout,
          "the wait ends in time");
  });
}

FENCEPOST_MODEL(fails, symmetric_threads) {
  atomic<int> count{0};
  fencepost::parallel_symmetric(3, [&] { count.store(count.load(relaxed) + 1, relaxed); });
  check(count.load(relaxed) == 3, "no increment is lost");
}

FENCEPOST_MODEL(fails, race) {
  cell<int> letter{0};
  atomic<bool> full{false};
  fencepost::label(&letter, "letter");
  fencepost::label(&full, "full");
  parallel(
      [&] {
        letter.set(7);
        full.store(true, fencepost::order<"careless.send", relaxed>);
      },
      [&] {
        if (full.load(fencepost::order<"careless.receive", acquire>)) letter.get();
      });
}

FENCEPOST_MODEL(fails, use_after_destroy) {
  auto* word = new atomic<int>(0);
  atomic<bool> gone{false};
  parallel(
      [&] {
        delete word;
        gone.store(true, release);
      },
      [&] {
        if (gone.load(acquire)) word->load(relaxed);
      });
}

FENCEPOST_MODEL(fails, deadlock) {
  fencepost::mutex left;
  fencepost::mutex right;
  parallel(
      [&] {
        const lock first(left);
        const lock second(right);
      },
      [&] {
        const lock first(right);
        const lock second(left);
      });
}

FENCEPOST_MODEL(fails, livelock) {
  atomic<int> turn{0};
  parallel([&] { fencepost::spin_until([&] { return turn.load(acquire) == 1; }); },
           [&] {
             turn.store(1, release);
             turn.store(2, release);
           });
}

// The audit weakens these two orders, which gives the tokens that hold an override.
FENCEPOST_MODEL(holds, mailbox, .must_reach = {"delivered"}, .claim = "The letter is whole.") {
  cell<int> letter{0};
  atomic<bool> full{false};
  parallel(
      [&] {
        letter.set(7);
        full.store(true, fencepost::order<"holds.send", release>);
      },
      [&] {
        if (!full.load(fencepost::order<"holds.receive", acquire>)) return;
        check(letter.get() == 7, "the letter is whole");
        fencepost::reach("delivered");
      });
}

FENCEPOST_MODEL(holds, tickets, .relacy_preemptions = 2) {
  atomic<int> next{0};
  fencepost::parallel_n(3, [&](int /*thread*/) {
    fencepost::observe(std::to_string(next.fetch_add(1, fencepost::order<"holds.take", relaxed>)));
    next.fetch_add(1, fencepost::order<"holds.skip", std::memory_order_acq_rel>);
  });
}

FENCEPOST_MODEL(holds, expected_race, .expect = "data-race") {
  cell<int> shared{0};
  parallel([&] { shared.set(1); }, [&] { shared.set(2); });
}
