// Load buffering under rc11-lb, on the seam.
#include <cstdint>
#include <vector>

#include "cycle_models.hpp"
#include "support.hpp"

namespace fencepost::test {
namespace {

using with_cycles = cycle_models<atomic>;

constexpr auto seam_spin = [](auto done) { spin_until(done); };

void expect_no_cycle(const std::function<void()>& body, const texts& outcomes,
                     std::uint64_t executions) {
  const result found = explore(body, {.memory_model = "rc11-lb"});
  EXPECT_EQ(outcomes_of(found), outcomes);
  EXPECT_EQ(found.executions, executions);
}

TEST(thin_air, with_a_witness) {
  expect_no_cycle([] { with_cycles::thin_air_with_witness(false); }, {"000", "001", "101", "111"},
                  20);
}

TEST(thin_air, with_a_witness_and_control_dependencies) {
  expect_no_cycle([] { with_cycles::thin_air_with_witness(true); }, {"000", "001", "101", "111"},
                  5);
}

TEST(thin_air, two_data_dependencies) {
  expect_no_cycle(with_cycles::data_and_data, {"00", "10", "11"}, 5);
}

TEST(thin_air, two_control_dependencies) {
  expect_no_cycle(with_cycles::control_and_control, {"00", "01"}, 2);
}

TEST(thin_air, a_dependency_through_a_table) {
  EXPECT_TRUE(is_exhausted(with_cycles::dependency_through_a_table));
}

void checks_before_its_store() {
  with_cycles::before_the_store([](int seen) { check(seen == 0, "nothing came back"); });
}

TEST(cycles, are_searched_by_default_and_not_under_rc11) {
  const auto body = [] { with_cycles::before_the_store([](int) {}); };
  const result found = explore(body);
  EXPECT_EQ(outcomes_of(found), (texts{"0", "2"}));
  EXPECT_TRUE(found.load_buffering_races.empty());
  EXPECT_EQ(outcomes_of(explore(body, {.memory_model = "rc11"})), texts{"0"});
}

TEST(cycles, are_not_hidden_by_a_check_before_the_store) {
  EXPECT_TRUE(fails_with(failure_kind::check, checks_before_its_store, "nothing came back"));
}

TEST(cycles, are_not_hidden_by_a_check_that_only_a_probe_fails) {
  const auto body = [] { with_cycles::before_the_store([](int seen) { check(seen % 2 == 0); }); };
  EXPECT_EQ(outcomes_of(explore(body)), (texts{"0", "2"}));
}

TEST(cycles, give_a_trace_that_reads_from_top_to_bottom) {
  const result found = explore(checks_before_its_store);
  ASSERT_TRUE(found.failure);
  const std::vector<trace_step>& steps = found.failure->trace.steps;
  int overtaking = 0;
  for (int i = 0; i < static_cast<int>(steps.size()); ++i) {
    EXPECT_LT(steps[i].reads_from, i) << to_text(found);
    if (steps[i].kind == step_kind::load) {
      ASSERT_GE(steps[i].reads_from, 0) << to_text(found);
      EXPECT_EQ(steps[steps[i].reads_from].written, steps[i].read);
    }
    if (steps[i].overtakes == -1) continue;
    ++overtaking;
    ASSERT_GT(steps[i].overtakes, i);
    const trace_step& passed = steps.at(steps[i].overtakes);
    EXPECT_EQ(steps[i].kind, step_kind::store);
    EXPECT_EQ(passed.kind, step_kind::load);
    // The other thread's store depends on its load, and so cannot be the one.
    EXPECT_EQ(steps[i].thread, 1);
    EXPECT_EQ(passed.thread, 1);
  }
  EXPECT_EQ(overtaking, 1) << to_text(found);
}

struct named_hazard {
  const char* name;
  void (*go_wrong)();
};

class impossible_value : public testing::TestWithParam<named_hazard> {};

TEST_P(impossible_value, before_the_store_is_no_failure) {
  const auto body = [] { with_cycles::odd_value_before_the_store(GetParam().go_wrong); };
  EXPECT_TRUE(outcomes_of(explore(body)).contains("0"));
}

TEST_P(impossible_value, after_the_store_does_not_hide_the_cycle) {
  const auto body = [] { with_cycles::odd_value_after_the_store(GetParam().go_wrong); };
  EXPECT_EQ(outcomes_of(explore(body)), (texts{"0", "2"}));
}

TEST_P(impossible_value, that_never_settles_is_no_failure) {
  EXPECT_TRUE(is_exhausted([] { with_cycles::growing_value(GetParam().go_wrong); }));
}

INSTANTIATE_TEST_SUITE_P(cycles, impossible_value,
                         testing::Values(named_hazard{"crash", hazard::crash},
                                         named_hazard{"stack_overflow", hazard::overflow_stack},
                                         named_hazard{"division_by_zero", hazard::divide_by_zero},
                                         named_hazard{"exception", hazard::raise_exception},
                                         named_hazard{"wild_free", hazard::free_wild_pointer},
                                         named_hazard{"endless_loop", hazard::loop_for_ever}),
                         [](const auto& each) { return each.param.name; });

TEST(cycles, are_found_in_an_execution_far_longer_than_the_first) {
  EXPECT_TRUE(fails_with(failure_kind::check, [] {
    const bool is_slow = choose(2) == 1;
    with_cycles::around_the_store(
        [=](int) {
          for (int turn = 0; is_slow && turn < 700'000'000; ++turn)
            __asm__ volatile("" : "+r"(turn));
        },
        [=](int seen) { check(!is_slow || seen != 2); });
  }));
}

TEST(cycles, report_an_exception_on_a_possible_value) {
  EXPECT_TRUE(fails_with(failure_kind::exception, [] {
    with_cycles::around_the_store([](int) {},
                                  [](int seen) {
                                    if (seen == 2) hazard::raise_exception();
                                  });
  }));
}

TEST(cycles, bring_a_pointer_before_its_block_and_to_use_it_is_a_race) {
  const auto use = [](cell<int>& block) { block.get(); };
  const auto note = [](cell<int>&) { reach("early"); };
  EXPECT_TRUE(is_exhausted([&] { with_cycles::early_pointer<cell<int>>(note, note); },
                           {.must_reach = {"early"}, .check_leaks = true}));
  EXPECT_TRUE(fails_with(failure_kind::data_race,
                         [&] { with_cycles::early_pointer<cell<int>>(note, use); }));
  EXPECT_TRUE(fails_with(failure_kind::data_race,
                         [&] { with_cycles::early_pointer<cell<int>>(use, note); }));
}

TEST(cycles, do_not_let_a_store_overtake_a_spin) {
  EXPECT_TRUE(is_exhausted([] { with_cycles::store_after_a_spin(seam_spin, true); }));
  EXPECT_TRUE(fails_with(failure_kind::livelock,
                         [] { with_cycles::store_after_a_spin(seam_spin, false); }));
}

TEST(cycles, let_a_store_overtake_a_load_before_a_spin) {
  EXPECT_TRUE(fails_with(failure_kind::check, [] { with_cycles::load_before_a_spin(seam_spin); }));
}

TEST(cycles, can_end_in_a_livelock) {
  EXPECT_TRUE(fails_with(failure_kind::livelock, [] {
    const atomic<bool> never{false};
    with_cycles::around_the_store([](int) {},
                                  [&](int seen) {
                                    if (seen == 2) spin_until([&] { return never.load(relaxed); });
                                  });
  }));
}

// Each thread goes twice round a ring of three, which gives many cores.
void twice_round_a_ring() {
  atomic<int> links[3];
  parallel_n(3, [&](int me) {
    for (int turn = 1; turn <= 2; ++turn) {
      observe(std::to_string(links[me].load(relaxed)));
      links[(me + 1) % 3].store(turn, relaxed);
    }
  });
}

TEST(cycles, give_the_same_counts_in_shares) {
  const result whole = explore(twice_round_a_ring);
  // Each thread's two loads see any two of three values, in order.
  ASSERT_EQ(whole.executions, 6U * 6U * 6U);
  for (const std::uint64_t count : {2, 3}) {
    for (const std::uint64_t granularity : {1, 5, 8192}) {
      std::vector<result> shares;
      for (std::uint64_t index = 0; index < count; ++index) {
        const search_share share{granularity,
                                 [=](std::uint64_t part) { return part % count == index; }};
        shares.push_back(explore(twice_round_a_ring, {}, {.share = share}));
      }
      const result merged = merge_shares(shares, {});
      EXPECT_EQ(merged.verdict, verdict::exhausted);
      EXPECT_EQ(merged.executions, whole.executions) << count << " shares of " << granularity;
      EXPECT_EQ(merged.blocked, whole.blocked);
      EXPECT_EQ(merged.outcomes, whole.outcomes);
    }
  }
}

// On the way to this cycle the CAS needs a retry, whose write the last load reads, and then does
// not.
TEST(cycles, a_load_follows_its_threads_cas_when_a_retry_falls_away) {
  const auto body = [] {
    constexpr auto order = std::memory_order_relaxed;
    atomic<int> flag{0};
    atomic<int> word{0};
    bool saw_both = false;
    bool undid_at_once = false;
    parallel(
        [&] {
          saw_both = flag.load(order) == 1 && word.load(order) == 1;
          word.store(3, order);
        },
        [&] {
          int seen = word.load(order);
          const int first = seen;
          while (!word.compare_exchange_strong(seen, seen ^ 3, order, order)) continue;
          undid_at_once = word.load(order) == 0 && first == 3;
          flag.store(1, order);
        },
        [&] { word.store(1, order); });
    if (saw_both && undid_at_once) reach("the cycle");
  };
  EXPECT_EQ(explore(body, {.must_reach = {"the cycle"}}).verdict, verdict::exhausted);
}

}  // namespace
}  // namespace fencepost::test
