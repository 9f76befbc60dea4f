// The seam in its default build, where rc11 checks all memory and Relacy ignores the hooks.
#include <atomic>
#include <cstring>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>

#include <fencepost/gtest.hpp>

namespace {

using fencepost::explore;
using fencepost::failure_kind;
using fencepost::holds;

const fencepost::search_options on_relacy{.engine = fencepost::engine::relacy};

testing::AssertionResult fails_with(failure_kind kind, const fencepost::result& found) {
  return testing::AssertionResult(found.failure && found.failure->kind == kind) << to_text(found);
}

void increments_a_bare_int() {
  int count = 0;
  fencepost::parallel_n(2, [&](int) { ++count; });
}

void publishes_a_bare_int(std::memory_order order) {
  fencepost::atomic<bool> ready{false};
  int payload = 0;
  fencepost::parallel(
      [&] {
        payload = 7;
        ready.store(true, order);
      },
      [&] {
        if (ready.load(std::memory_order_acquire)) fencepost::check(payload == 7);
      });
}

void takes_a_raw_spin_lock(std::memory_order taking, bool gives_back) {
  fencepost::atomic<int> flag{0};
  fencepost::cell<int> count{0};
  fencepost::parallel_n(2, [&](int) {
    while (flag.exchange(1, taking) != 0) {
    }
    count.set(count.get() + 1);
    if (gives_back) flag.store(0, std::memory_order_release);
  });
  fencepost::check(count.get() == 2);
}

TEST(hooked_seam, a_bare_int_races) {
  const fencepost::result found = explore(increments_a_bare_int);
  EXPECT_TRUE(fails_with(failure_kind::data_race, found));
  EXPECT_EQ(found.memory, "all");
}

TEST(hooked_seam, a_std_atomic_is_searched) {
  EXPECT_TRUE(fails_with(failure_kind::check, explore([] {
                           std::atomic<int> count{0};
                           fencepost::parallel_n(2, [&](int) { count.store(count.load() + 1); });
                           fencepost::check(count.load() == 2);
                         })));
}

TEST(hooked_seam, the_seams_orders_publish_bare_memory) {
  EXPECT_TRUE(holds([] { publishes_a_bare_int(std::memory_order_release); }));
  EXPECT_TRUE(fails_with(failure_kind::data_race,
                         explore([] { publishes_a_bare_int(std::memory_order_relaxed); })));
}

TEST(hooked_seam, a_bare_write_races_with_an_operation) {
  EXPECT_TRUE(fails_with(failure_kind::data_race, explore([] {
                           fencepost::atomic<int> word{0};
                           fencepost::parallel(
                               [&] { std::memset(static_cast<void*>(&word), 0, sizeof word); },
                               [&] { word.load(); });
                         })));
}

TEST(hooked_seam, freeing_races_with_an_operation) {
  const fencepost::result found = explore([] {
    void* const block = ::operator new(sizeof(int));
    auto* const word = std::construct_at(static_cast<fencepost::atomic<int>*>(block), 0);
    fencepost::parallel([&] { word->load(); }, [&] { ::operator delete(block); });
  });
  EXPECT_TRUE(found.failure) << to_text(found);
}

TEST(hooked_seam, a_raw_spin_loop_gets_its_verdict) {
  const fencepost::result found =
      explore([] { takes_a_raw_spin_lock(std::memory_order_acquire, true); });
  EXPECT_TRUE(holds(found));
  EXPECT_LT(found.executions, 20);
  EXPECT_TRUE(fails_with(failure_kind::data_race,
                         explore([] { takes_a_raw_spin_lock(std::memory_order_relaxed, true); })));
  EXPECT_TRUE(fails_with(failure_kind::livelock,
                         explore([] { takes_a_raw_spin_lock(std::memory_order_acquire, false); })));
}

TEST(hooked_seam, a_loop_may_poll_under_a_mutex) {
  EXPECT_TRUE(holds([] {
    fencepost::mutex mutex;
    bool done = false;
    const auto is_done = [&] {
      const std::lock_guard guard(mutex);
      return done;
    };
    fencepost::parallel(
        [&] {
          while (!is_done()) {
          }
        },
        [&] {
          const std::lock_guard guard(mutex);
          done = true;
        });
  }));
}

TEST(hooked_seam, a_loop_that_changes_an_atomic_goes_on) {
  EXPECT_TRUE(holds([] {
    fencepost::atomic<int> count{0};
    fencepost::parallel([&] {
      while (count.load() < 5) count.fetch_add(1);
    });
    fencepost::check(count.load() == 5);
  }));
}

TEST(hooked_seam, a_loop_that_watches_the_clock_ends) {
  EXPECT_TRUE(holds([] {
    fencepost::atomic<bool> never{false};
    const auto deadline = fencepost::clock::now() + std::chrono::seconds(1);
    while (!never.load() && fencepost::clock::now() < deadline) {
    }
  }));
}

TEST(hooked_seam, only_outside_model_leaves_a_trace) {
  int undone = 0;
  std::set<int> kept;
  EXPECT_TRUE(holds([&] {
    const int choice = fencepost::choose(2);
    ++undone;
    fencepost::outside_model([&] { kept.insert(choice); });
  }));
  EXPECT_EQ(undone, 0);
  EXPECT_EQ(kept, (std::set{0, 1}));
}

TEST(hooked_seam, relacy_checks_cells) {
  const fencepost::result found =
      explore([] { publishes_a_bare_int(std::memory_order_release); }, {}, on_relacy);
  EXPECT_TRUE(holds(found));
  EXPECT_EQ(found.memory, "cells");
}

TEST(hooked_seam, only_relacy_refuses_a_real_thread) {
  const auto body = [] { std::thread([] {}).join(); };
  EXPECT_TRUE(holds(body));
  EXPECT_TRUE(fails_with(failure_kind::misuse, explore(body, {}, on_relacy)));
}

TEST(hooked_seam, a_local_static_survives_either_engine) {
  const auto body = [] {
    static const std::string text(100, 'x');
    const std::string overwrites_the_heap(100, 'y');
    fencepost::choose(2);
    fencepost::check(text.back() == 'x');
  };
  EXPECT_TRUE(holds(body));
  EXPECT_TRUE(holds(body, {}, on_relacy));
  EXPECT_TRUE(holds(body));
}

}  // namespace
