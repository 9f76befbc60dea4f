// Locks, waits and spins, beyond what the generated programs cover.
#include <chrono>
#include <memory>
#include <mutex>

#include "support.hpp"

namespace fencepost::test {
namespace {

using namespace std::chrono_literals;

TEST(locks, taken_in_opposite_orders_deadlock) {
  const auto body = [] {
    std::array<mutex, 2> locks;
    parallel_n(2, [&](int i) {
      const std::lock_guard first(locks[i]);
      const std::lock_guard second(locks[1 - i]);
    });
  };
  EXPECT_TRUE(fails_with(failure_kind::deadlock, body, "at blocking_test.cpp"));
}

TEST(locks, unlocking_one_that_is_not_held_is_a_misuse) {
  EXPECT_TRUE(fails_with(failure_kind::misuse, [] { mutex().unlock(); }));
}

TEST(spins, a_test_and_set_lock_that_is_never_released_is_a_livelock) {
  EXPECT_TRUE(fails_with(failure_kind::livelock, [] {
    atomic_flag held;
    parallel_n(3, [&](int) { spin_until([&] { return !held.test_and_set(acquire); }); });
  }));
}

TEST(spins, a_failed_evaluation_may_not_change_memory) {
  EXPECT_TRUE(fails_with(failure_kind::misuse, [] {
    atomic<int> count{0};
    spin_until([&] { return count.fetch_add(1) == 3; });
  }));
}

TEST(waits, notify_one_wakes_one_waiter) {
  const auto with = [](int notifies) {
    return [=] {
      atomic<int> flag{0};
      parallel([&] { flag.wait(0); }, [&] { flag.wait(0); },
               [&] {
                 flag.store(1);
                 for (int i = 0; i < notifies; ++i) flag.notify_one();
               });
    };
  };
  EXPECT_TRUE(fails_with(failure_kind::deadlock, with(0)));
  EXPECT_TRUE(fails_with(failure_kind::deadlock, with(1)));
  EXPECT_TRUE(is_exhausted(with(2)));
}

TEST(conditions, a_spurious_wake_up_spends_the_models_allowance) {
  const auto body = [] {
    mutex guard;
    condition_variable changed;
    cell<bool> ready{false};
    parallel(
        [&] {
          std::unique_lock lock(guard);
          if (!ready.get()) changed.wait(lock);
          check(ready.get());
        },
        [&] {
          const std::lock_guard lock(guard);
          ready.set(true);
          changed.notify_one();
        });
  };
  EXPECT_TRUE(fails_with(failure_kind::check, body));
  EXPECT_TRUE(is_exhausted(body, {.spurious = 0}));
}

TEST(conditions, one_may_be_destroyed_once_its_waiters_are_notified) {
  EXPECT_TRUE(is_exhausted([] {
    mutex guard;
    auto changed = std::make_unique<condition_variable>();
    cell<bool> ready{false};
    parallel(
        [&] {
          std::unique_lock lock(guard);
          while (!ready.get()) changed->wait(lock);
        },
        [&] {
          const std::lock_guard lock(guard);
          ready.set(true);
          changed->notify_all();
          changed.reset();
        });
  }));
}

TEST(conditions, only_a_timeout_advances_the_clock) {
  const result found = explore([] {
    mutex guard;
    condition_variable changed;
    parallel(
        [&] {
          std::unique_lock lock(guard);
          const bool late = changed.wait_for(lock, 5ms) == std::cv_status::timeout;
          observe(late ? "timeout" : "woken");
        },
        [&] { changed.notify_one(); });
    observe(std::to_string(clock::now().time_since_epoch() / 1ms));
  });
  EXPECT_EQ(outcomes_of(found), (texts{"timeout 5", "woken 0"}));
}

}  // namespace
}  // namespace fencepost::test
