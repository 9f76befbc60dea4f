// Threads, and everything that blocks one.
#include <gtest/gtest.h>

#include <chrono>
#include <mutex>
#include <stdexcept>

#include "support.hpp"

namespace fencepost::relacy_test {
namespace {

std::function<void()> spin_lock_users(bool unlocks) {
  return [=] {
    atomic<bool> held{false};
    cell<int> count{0};
    parallel_n(3, [&](int) {
      spin_until([&] { return !held.exchange(true, acquire); });
      count.set(count.get() + 1);
      if (unlocks) held.store(false, release);
    });
    show(count.get());
  };
}

TEST(relacy_threads, each_interleaving_runs_once) {
  const result found = search([] {
    atomic<int> count{0};
    parallel_n(3, [&](int) {
      count.fetch_add(1, relaxed);
      count.fetch_add(1, relaxed);
    });
  });
  EXPECT_EQ(found.verdict, verdict::exhausted);
  EXPECT_EQ(found.executions, 90U);  // 6! / (2! 2! 2!)
}

TEST(relacy_threads, phases_follow_each_other) {
  const auto body = [] {
    cell<int> halves[2];
    parallel_n(2, [&](int me) { halves[me].set(me + 1); });
    parallel_n(2, [&](int me) { show(halves[1 - me].get()); });
  };
  EXPECT_EQ(outcomes(body), (texts{"2 1"}));
}

TEST(relacy_threads, threads_of_unrelated_parents_race) {
  const auto body = [] {
    cell<int> shared{0};
    atomic<bool> joined{false};
    parallel(
        [&] {
          parallel([&] { shared.set(1); });
          joined.store(true, relaxed);
        },
        [&] {
          if (joined.load(relaxed)) parallel([&] { shared.set(2); });
        });
  };
  EXPECT_EQ(judge(body), "data-race");
}

TEST(relacy_threads, thirty_two_threads_can_run_at_once) {
  const auto body = [] {
    atomic<int> turn{0};
    parallel_n(32, [&](int me) { check(turn.fetch_add(1) < 31, std::to_string(me)); });
  };
  const result found = search(body);
  EXPECT_EQ(judgement(found), "check");
  EXPECT_EQ(failure_of(found).thread, 32);
  EXPECT_EQ(judge([] { parallel_n(32, [](int) { parallel([] {}); }); }), "incomplete");
}

TEST(relacy_threads, a_search_keeps_its_place_when_it_needs_more_threads) {
  const result found = search([] { parallel_n(choose(2) == 0 ? 2 : 5, [](int) {}); });
  EXPECT_EQ(found.executions, 2U + 120U);
}

TEST(relacy_threads, a_mutex_excludes_and_publishes) {
  const auto body = [] {
    mutex guard;
    cell<int> count{0};
    parallel(
        [&] {
          const std::lock_guard lock(guard);
          count.set(count.get() + 1);
        },
        [&] {
          const std::unique_lock lock(guard, std::try_to_lock);
          if (lock) count.set(count.get() + 1);
        });
    show(count.get());
  };
  EXPECT_EQ(outcomes(body), (texts{"1", "2"}));
  EXPECT_EQ(judge([] { mutex().unlock(); }), "misuse");
}

TEST(relacy_threads, a_deadlock_names_each_blocked_lock) {
  const result found = search([] {
    mutex guards[2];
    parallel_n(2, [&](int me) {
      const std::lock_guard first(guards[me]);
      const std::lock_guard second(guards[1 - me]);
    });
  });
  const int second_lock = __LINE__ - 3;
  EXPECT_EQ(judgement(found), "deadlock");
  ASSERT_EQ(culprits(found).size(), 2U);
  EXPECT_EQ(culprits(found)[0].kind, step_kind::failed_lock);
  EXPECT_EQ(culprits(found)[0].place.line, second_lock);
  EXPECT_EQ(failure_of(found).place.line, second_lock);
}

TEST(relacy_threads, a_wait_without_its_loop_loses_or_invents_a_wake_up) {
  const auto waiting = [](int checks, int spurious) {
    const auto body = [=] {
      mutex guard;
      condition_variable changed;
      cell<bool> ready{false};
      parallel(
          [&] {
            std::unique_lock lock(guard);
            if (checks == 0) changed.wait(lock);
            for (int i = 0; i < checks && !ready.get(); ++i) changed.wait(lock);
            check(ready.get());
          },
          [&] {
            const std::lock_guard lock(guard);
            ready.set(true);
            changed.notify_one();
          });
    };
    return judge(body, {.spurious = spurious});
  };
  EXPECT_EQ(waiting(0, 0), "deadlock");
  EXPECT_EQ(waiting(1, 0), "exhausted");
  EXPECT_EQ(waiting(1, 1), "check");
  EXPECT_EQ(waiting(2, 1), "exhausted");
}

TEST(relacy_threads, a_timed_wait_can_time_out_at_any_point) {
  const auto body = [] {
    mutex guard;
    condition_variable changed;
    cell<bool> ready{false};
    parallel(
        [&] {
          std::unique_lock lock(guard);
          if (ready.get()) return observe("early");
          changed.wait_for(lock, std::chrono::nanoseconds(9));
          show(clock::now().time_since_epoch().count());
          observe(ready.get() ? "ready" : "unready");
        },
        [&] {
          const std::lock_guard lock(guard);
          ready.set(true);
          changed.notify_all();
        });
  };
  EXPECT_EQ(outcomes(body, {.spurious = 0}), (texts{"early", "0 ready", "9 ready", "9 unready"}));
}

TEST(relacy_threads, an_atomic_wait_needs_a_notify_for_each_waiter) {
  const auto notifying = [](bool all) {
    return judge([=] {
      atomic<int> word{0};
      parallel([&] { word.wait(0, relaxed); }, [&] { word.wait(0, relaxed); },
               [&] {
                 word.store(1, relaxed);
                 all ? word.notify_all() : word.notify_one();
               });
    });
  };
  EXPECT_EQ(notifying(true), "exhausted");
  EXPECT_EQ(notifying(false), "deadlock");
}

TEST(relacy_threads, a_spin_lock_that_is_never_released_is_a_livelock) {
  EXPECT_EQ(outcomes(spin_lock_users(true)), (texts{"3"}));
  EXPECT_EQ(outcomes(spin_lock_users(true), {.relacy_preemptions = 1}), (texts{"3"}));
  EXPECT_EQ(judge(spin_lock_users(false)), "livelock");
  EXPECT_EQ(judge(spin_lock_users(false), {.relacy_preemptions = 0}), "livelock");
}

TEST(relacy_threads, spinning_hands_over_without_a_preemption) {
  const auto body = [] {
    atomic<bool> arrived[2];
    parallel_n(2, [&](int me) {
      arrived[me].store(true, relaxed);
      spin_until([&] { return arrived[1 - me].load(relaxed); });
    });
  };
  EXPECT_EQ(judge(body, {.relacy_preemptions = 0}), "bounded");
}

TEST(relacy_threads, spinning_does_not_hide_a_stale_value) {
  const auto body = [] {
    atomic<int> goal{0};
    atomic<bool> ready{false};
    parallel(
        [&] {
          goal.store(7, relaxed);
          ready.store(true, relaxed);
        },
        [&] {
          goal.load(relaxed);
          spin_until([&] { return ready.load(acquire); });
          check(goal.load(relaxed) == 7);
        });
  };
  EXPECT_EQ(judge(body), "check");
}

TEST(relacy_threads, a_failed_predicate_may_not_write) {
  const auto body = [] {
    atomic<int> count{0};
    spin_until([&] { return count.fetch_add(1) == 3; });
  };
  EXPECT_EQ(judge(body), "misuse");
}

TEST(relacy_threads, each_thread_has_its_own_exception_in_flight) {
  const auto body = [] {
    atomic<int> word{0};
    parallel_n(2, [&](int me) {
      try {
        try {
          throw std::runtime_error(std::to_string(me));
        } catch (...) {
          word.fetch_add(1);
          word.fetch_add(1);
          throw;
        }
      } catch (const std::runtime_error& error) {
        observe(error.what());
      }
    });
  };
  EXPECT_EQ(outcomes(body), (texts{"0 1"}));
  EXPECT_EQ(judge([] { parallel([] { throw std::runtime_error("lost"); }); }), "exception");
}

}  // namespace
}  // namespace fencepost::relacy_test
