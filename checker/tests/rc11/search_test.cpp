// The search as a whole: counts, shares, samples, symmetry, limits and the survey.
#include <algorithm>
#include <vector>

#include "support.hpp"
#include "workloads.hpp"

namespace fencepost::test {
namespace {

result share_of(const std::function<void()>& body, std::uint64_t index, std::uint64_t count,
                std::uint64_t granularity) {
  const search_share share{granularity, [=](std::uint64_t part) { return part % count == index; }};
  return explore(body, {}, {.share = share});
}

TEST(workloads, give_their_known_counts) {
  for (const workloads::workload& each : workloads::all) {
    const result found = explore([&] { each.run(each.small.n); });
    EXPECT_EQ(found.verdict, verdict::exhausted) << each.name;
    EXPECT_EQ(found.executions, each.small.executions) << each.name;
  }
}

TEST(shares, sum_to_the_whole_and_prove_nothing_alone) {
  for (const workloads::workload& each : workloads::all) {
    std::vector<result> shares;
    for (std::uint64_t index = 0; index < 3; ++index) {
      shares.push_back(share_of([&] { each.run(each.small.n); }, index, 3, 100));
      EXPECT_EQ(shares.back().verdict, verdict::incomplete);
      EXPECT_FALSE(shares.back().ok);
      EXPECT_LT(shares.back().executions, each.small.executions);
    }
    const result whole = merge_shares(shares, {});
    EXPECT_EQ(whole.verdict, verdict::exhausted) << each.name;
    EXPECT_EQ(whole.executions, each.small.executions) << each.name;
  }
}

TEST(shares, agree_on_the_first_failure) {
  const auto body = [] {
    atomic<int> x{0};
    std::array<int, 5> seen{};
    parallel_n(5, [&](int i) { seen[i] = x.fetch_add(1, relaxed); });
    check(seen[0] != 3);
  };
  const result whole =
      merge_shares({share_of(body, 0, 2, 10), share_of(body, 1, 2, 10)}, model_options{});
  ASSERT_TRUE(whole.failure);
  EXPECT_EQ(whole.failure->schedule, explore(body).failure->schedule);
}

TEST(samples, are_repeatable_and_reach_every_outcome) {
  const auto body = [] {
    atomic<int> x{0};
    parallel_n(3, [&](int) { observe(std::to_string(x.fetch_add(1, relaxed))); });
  };
  const result found = explore(body, {}, {.samples = 300, .seed = 7});
  EXPECT_EQ(found.verdict, verdict::sampled);
  EXPECT_EQ(found.executions, 300U);
  EXPECT_EQ(found.outcomes.size(), 6U);
  EXPECT_EQ(found.outcomes, explore(body, {}, {.samples = 300, .seed = 7}).outcomes);
  EXPECT_NE(found.outcomes, explore(body, {}, {.samples = 300, .seed = 8}).outcomes);
}

TEST(samples, find_a_failure_in_a_model_too_large_to_finish) {
  const auto body = [] {
    atomic<int> x{0};
    parallel_n(20, [&](int i) { check(x.fetch_add(1, relaxed) < 10 || i != 0); });
  };
  EXPECT_EQ(explore(body, {}, {.samples = 1000}).verdict, verdict::failed);
}

TEST(samples, of_a_model_that_never_completes_are_vacuous) {
  EXPECT_EQ(explore([] { assume(false); }, {}, {.samples = 5}).verdict, verdict::vacuous);
}

TEST(symmetry, divides_add_by_the_orders_of_its_threads) {
  const result found = explore([] {
    atomic<int> x{0};
    parallel_symmetric(5, [&] {
      x.fetch_add(1, relaxed);
      x.fetch_add(1, relaxed);
    });
  });
  EXPECT_EQ(found.verdict, verdict::exhausted);
  EXPECT_EQ(found.executions, 945U);
}

TEST(symmetry, counts_only_how_many_readers_saw_the_write) {
  const result found = explore([] {
    atomic<int> x{0};
    parallel([&] { x.store(1, relaxed); },
             [&] { parallel_symmetric(10, [&] { x.load(relaxed); }); });
  });
  EXPECT_EQ(found.executions, 11U);
}

TEST(symmetry, adds_no_happens_before) {
  EXPECT_TRUE(fails_with(failure_kind::data_race, [] {
    atomic<int> x{0};
    cell<int> shared{0};
    parallel_symmetric(2, [&] {
      shared.set(1);
      x.fetch_add(1, relaxed);
    });
  }));
}

TEST(limits, a_raw_spin_loop_is_incomplete_at_its_line) {
  const int line = __LINE__ + 2;
  const auto spin = [](const atomic<bool>& flag) {
    while (!flag.load()) continue;
  };
  const result found = explore([&] {
    atomic<bool> flag{false};
    parallel([&] { spin(flag); }, [&] { flag.store(true); });
  });
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_NE(found.message.find("search_test.cpp:" + std::to_string(line)), std::string::npos);
  EXPECT_NE(found.message.find("spin_until"), std::string::npos);
}

TEST(limits, a_stopped_search_is_incomplete) {
  search_monitor monitor;
  monitor.stop = true;
  const result found = explore([] { workloads::mark(4); }, {}, {.monitor = &monitor});
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_FALSE(found.ok);
}

TEST(limits, thirty_two_threads_run_and_more_are_a_misuse) {
  EXPECT_TRUE(is_exhausted([] { parallel_n(32, [](int) { fence(acquire); }); }));
  EXPECT_TRUE(fails_with(failure_kind::misuse, [] { parallel_n(33, [](int) {}); }));
  EXPECT_TRUE(fails_with(failure_kind::misuse,
                         [] { parallel_n(2, [](int) { parallel_n(31, [](int) {}); }); }));
}

TEST(limits, a_label_reached_only_in_a_discarded_execution_does_not_count) {
  const auto body = [] {
    if (choose(2) == 0) return;
    reach("late");
    assume(false);
  };
  EXPECT_EQ(explore(body, {.must_reach = {"late"}}).verdict, verdict::vacuous);
}

TEST(survey, counts_sites_and_pairs_them_through_a_release_sequence) {
  const auto body = [] {
    atomic<int> x{0};
    parallel([&] { x.store(1, order<"survey.publish", release>); },
             [&] { x.fetch_add(1, order<"survey.pass", relaxed>); },
             [&] {
               if (x.load(relaxed) == 2) fence(order<"survey.receive", acquire>);
             });
  };
  const result found = explore(body, {}, {.survey = true});
  const site_key publish{"survey.publish", access_kind::store, release};
  const site_key receive{"survey.receive", access_kind::fence, acquire};
  EXPECT_EQ(found.sites.at(publish).executions, found.executions);
  EXPECT_EQ(found.sites.at(receive).executions, 1U);
  EXPECT_EQ(found.synchronisations, (decltype(found.synchronisations){{publish, receive}}));
  EXPECT_EQ(found.threads, 3);
  EXPECT_TRUE(explore(body, {}, {.overrides = {{publish, relaxed}}, .survey = true})
                  .synchronisations.empty());
}

}  // namespace
}  // namespace fencepost::test
