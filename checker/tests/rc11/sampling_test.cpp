// Samples that are long, that wait, and that are taken between the runs of a search.
#include <algorithm>
#include <array>
#include <mutex>

#include <gmock/gmock.h>

#include "support.hpp"

namespace fencepost::test {
namespace {

using testing::HasSubstr;

// More than .max_steps, and enough for a sample to forget its beginning several times.
constexpr int many = 12'000;

void idle_for(int steps) {
  atomic<int> own{0};
  for (int step = 0; step < steps; ++step) own.store(step, relaxed);
}

testing::AssertionResult samples_hold(std::uint64_t samples, const std::function<void()>& body) {
  const result found = explore(body, {}, {.samples = samples});
  return testing::AssertionResult(found.verdict == verdict::sampled && found.blocked == 0)
         << to_text(found);
}

// Also requires the failure's schedule to give the same failure again.
failure sampled_failure(const std::function<void()>& body,
                        const search_options& search = {.samples = 200}) {
  const result found = explore(body, {}, search);
  EXPECT_EQ(found.verdict, verdict::failed) << to_text(found);
  if (!found.failure) return {};
  const result again = explore(body, {}, {.schedule = found.failure->schedule});
  EXPECT_TRUE(again.failure && again.failure->trace == found.failure->trace) << to_text(again);
  return *found.failure;
}

TEST(samples, find_a_cycle_only_where_the_memory_model_has_it) {
  const auto body = [] {
    std::array<atomic<int>, 2> flags{};
    std::array<int, 2> seen{};
    parallel_n(2, [&](int me) {
      seen[me] = flags[me].load(relaxed);
      flags[1 - me].store(1, relaxed);
    });
    check(seen[0] + seen[1] < 2);
  };
  EXPECT_THAT(sampled_failure(body).message, HasSubstr("overtakes"));
  EXPECT_EQ(explore(body, {.memory_model = "rc11"}, {.samples = 200}).verdict, verdict::sampled);
}

TEST(long_samples, go_beyond_max_steps_and_keep_updates_atomic) {
  EXPECT_TRUE(samples_hold(5, [] {
    atomic<int> count{0};
    parallel_n(3, [&](int) {
      for (int turn = 0; turn < many; ++turn) count.fetch_add(1, relaxed);
    });
    check(count.load() == 3 * many);
  }));
}

TEST(long_samples, keep_coherence) {
  EXPECT_TRUE(samples_hold(10, [] {
    atomic<int> latest{0};
    parallel_n(3, [&](int index) {
      for (int turn = 0, seen = 0; turn < many; ++turn) {
        if (index == 0) latest.store(turn, relaxed);
        const int now = latest.load(relaxed);
        check(now >= std::exchange(seen, now));
      }
    });
  }));
}

// Dekker's test, again and again. Each thread's flag counts its turns.
void miss_each_other(std::memory_order access, std::memory_order between) {
  constexpr int turns = 3000;
  std::array<atomic<int>, 2> flags{};
  std::array<std::array<int, turns>, 2> seen{};
  parallel_n(2, [&](int me) {
    for (int turn = 0; turn < turns; ++turn) {
      flags[me].store(turn + 1, access);
      if (between != relaxed) fence(between);
      seen[me][turn] = flags[1 - me].load(access);
    }
  });
  // Thread 0 missed the other's turn number seen[0][turn], which therefore must not miss it.
  for (int turn = turns / 2; turn < turns; ++turn) {
    check(seen[0][turn] == turns || seen[1][seen[0][turn]] > turn);
  }
}

TEST(long_samples, keep_the_order_of_seq_cst_operations) {
  EXPECT_TRUE(samples_hold(20, [] { miss_each_other(std::memory_order_seq_cst, relaxed); }));
  EXPECT_TRUE(samples_hold(20, [] { miss_each_other(relaxed, std::memory_order_seq_cst); }));
  EXPECT_EQ(sampled_failure([] { miss_each_other(relaxed, acq_rel); }).kind, failure_kind::check);
}

void receive_much_later(std::memory_order fenced) {
  cell<int> letter{0};
  atomic<bool> sent{false};
  parallel(
      [&] {
        letter.set(1);
        sent.store(true, release);
        sent.store(true, release);
      },
      [&] {
        spin_until([&] { return sent.load(relaxed); });
        idle_for(many);
        fence(fenced);
        check(letter.get() == 1);
      });
}

TEST(long_samples, remember_what_a_fence_acquires_and_what_may_race) {
  EXPECT_TRUE(samples_hold(10, [] { receive_much_later(acquire); }));
  EXPECT_EQ(sampled_failure([] { receive_much_later(release); }).kind, failure_kind::data_race);
}

TEST(long_samples, show_their_last_steps_and_have_a_short_schedule) {
  const auto idle_and_fail = [](int steps) {
    parallel_n(2, [&](int) { idle_for(steps); });
    check(false);
  };
  const failure found = sampled_failure([&] { idle_and_fail(many); });
  EXPECT_THAT(found.message, HasSubstr("the execution has 24"));
  EXPECT_LT(found.trace.steps.size(), 300U);
  EXPECT_LT(found.schedule.size(), 50U);
  for (const int steps : {many - 1, many + 1}) {
    const result changed = explore([&] { idle_and_fail(steps); }, {}, {.schedule = found.schedule});
    EXPECT_EQ(changed.verdict, verdict::incomplete);
    EXPECT_THAT(changed.message, HasSubstr("the model has changed"));
  }
}

TEST(long_samples, of_a_loop_that_never_ends_are_incomplete) {
  const result found = explore([] { idle_for(1 << 30); }, {.max_steps = 20}, {.samples = 1});
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_THAT(found.message, HasSubstr("more than 20000 steps"));
}

TEST(waiting_samples, all_complete) {
  EXPECT_TRUE(samples_hold(30, [] {
    constexpr int threads = 4;
    atomic<int> spun{0};
    atomic<int> notified{0};
    mutex guard;
    condition_variable changed;
    int signalled = 0;
    parallel_n(threads, [&](int me) {
      for (int turn = me; turn < 100 * threads; turn += threads) {
        spin_until([&] { return spun.load(acquire) == turn; });
        spun.store(turn + 1, release);
        for (int seen = 0; (seen = notified.load(acquire)) != turn;) notified.wait(seen, acquire);
        notified.store(turn + 1, release);
        notified.notify_all();
        std::unique_lock lock(guard);
        changed.wait(lock, [&] { return signalled == turn; });
        ++signalled;
        changed.notify_all();
      }
    });
  }));
}

TEST(waiting_samples, report_a_deadlock_or_a_livelock_however_late) {
  for (const int steps : {0, many}) {
    const auto cross_locks = [&] {
      std::array<mutex, 2> locks;
      idle_for(steps);
      parallel_n(2, [&](int me) {
        const std::lock_guard first(locks[me]);
        const std::lock_guard second(locks[1 - me]);
      });
    };
    EXPECT_EQ(sampled_failure(cross_locks).kind, failure_kind::deadlock);
    const auto wait_in_vain = [&] {
      atomic<int> flag{0};
      parallel([&] { flag.wait(0); }, [&] { idle_for(steps); });
    };
    EXPECT_EQ(sampled_failure(wait_in_vain).kind, failure_kind::deadlock);
    const auto spin_in_vain = [&] {
      atomic<int> flag{0};
      parallel_n(3, [&](int me) {
        if (me == 0) idle_for(steps);
        flag.fetch_add(1);
        spin_until([&] { return flag.load() == 4; });
      });
    };
    EXPECT_EQ(sampled_failure(spin_in_vain).kind, failure_kind::livelock);
  }
}

std::array<int, 7> take_tickets(int each) {
  atomic<int> next{0};
  std::array<int, 7> first{};
  parallel_n(7, [&](int me) {
    first[me] = next.fetch_add(1, relaxed);
    for (int turn = 1; turn < each; ++turn) next.fetch_add(1, relaxed);
  });
  return first;
}

TEST(interleaved_samples, find_a_failure_that_the_search_would_not_reach) {
  const auto body = [] { check(take_tickets(10)[0] < 30); };
  EXPECT_EQ(sampled_failure(body, {.interleaves_samples = true}).kind, failure_kind::check);
}

TEST(interleaved_samples, add_nothing_to_a_proof) {
  const auto body = [] { observe(std::to_string(take_tickets(1)[3])); };
  const result found = explore(body, {}, {.interleaves_samples = true});
  EXPECT_EQ(found.verdict, verdict::exhausted);
  EXPECT_GT(found.samples, 0U);
  EXPECT_EQ(found.outcomes, explore(body).outcomes);
}

TEST(interleaved_samples, leave_a_short_search_alone) {
  const auto body = [] { parallel_n(2, [](int) { idle_for(choose(2)); }); };
  EXPECT_EQ(explore(body, {}, {.interleaves_samples = true}).samples, 0U);
}

TEST(interleaved_samples, follow_an_execution_that_is_too_long_to_search) {
  const auto idle_then = [](bool holds) {
    parallel_n(2, [](int) { idle_for(many); });
    check(holds);
  };
  const search_options search{.interleaves_samples = true};
  EXPECT_EQ(sampled_failure([&] { idle_then(false); }, search).kind, failure_kind::check);
  const result found = explore([&] { idle_then(true); }, {}, search);
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_THAT(found.message, HasSubstr("more than 10000 steps"));
  EXPECT_GT(found.samples, 0U);
}

}  // namespace
}  // namespace fencepost::test
