// The explorer against the oracle under rc11-lb, on programs that the generator seldom makes.
#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <fencepost/model.hpp>

#include "as_model.hpp"
#include "candidates.hpp"

namespace fencepost::oracle::cycles::hard {
namespace {

using enum verb;

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;

constexpr operand r0_xor(int constant) { return {constant, operand::form::mixed, 0}; }

statement to_r0(statement made) {
  made.into = 0;
  return made;
}

statement load_of(int location, std::memory_order order = relaxed) {
  return {.kind = load, .location = location, .order = order};
}

statement cas(int location, int expected, int desired, std::memory_order order = relaxed) {
  return {weak_cas, location, {desired}, order, unused_result, {expected}};
}

statement twice(sequence body) { return {.kind = repeat, .parts = {std::move(body)}}; }

statement if_odd(operand tested, sequence taken) {
  return {.kind = branch, .value = tested, .parts = {std::move(taken), {}}};
}

listing threads(std::vector<sequence> all, int spurious = 0) {
  return {{{.kind = spawn, .parts = std::move(all)}}, spurious};
}

// Its acquire holds its store back, so a cycle needs a store of another thread's to overtake.
sequence relay(int from, int to, int value, std::memory_order order = relaxed) {
  return {to_r0(load_of(from, acquire)), {store, to, {value}, order}};
}

using outcome_counts = std::map<std::string, std::uint64_t>;

void expect_included(const outcome_counts& fewer, const outcome_counts& more, const char* fault) {
  for (const auto& [outcome, count] : fewer) {
    EXPECT_LE(count, more.contains(outcome) ? more.at(outcome) : 0) << outcome << ' ' << fault;
  }
}

void expect_agreement(const listing& subject) {
  SCOPED_TRACE(testing::Message() << subject);
  const answers expected = enumerate_candidates(subject);
  EXPECT_TRUE(expected.steady.executions > expected.acyclic.executions || expected.forbidden > 0);
  const result explored = explore_listing(subject);
  EXPECT_EQ(to_string(explored.verdict), "exhausted");
  expect_included(expected.steady.outcomes, explored.outcomes, "was missed");
  expect_included(explored.outcomes, expected.allowed.outcomes, "is forbidden or repeated");
}

TEST(hard_cycles, one_cas_lets_the_next_succeed) {
  expect_agreement(
      threads({relay(0, 1, 1), {twice({cas(1, 3, 2), to_r0(cas(1, 1, 3)), {store, 0, {3}}})}}));
}

TEST(hard_cycles, a_retry_loop_moves_as_a_whole) {
  expect_agreement(
      threads({relay(0, 1, 1), {{retry, 1, {1}}, load_of(1, acquire), {store, 0, {1}}}}, 1));
}

TEST(hard_cycles, an_acquire_reads_a_cas_that_only_the_cycle_lets_succeed) {
  expect_agreement(threads({relay(0, 1, 1), {cas(1, 1, 2), load_of(1, acquire), {store, 0, {1}}}}));
}

TEST(hard_cycles, the_cycle_closes_only_if_a_cas_fails_spuriously) {
  expect_agreement(threads({{to_r0(load_of(0)), {store, 1, r0_xor(2)}},
                            {{fetch_xor, 1, {2}}, to_r0(cas(1, 1, 1)), {store, 0, r0_xor(1)}}},
                           1));
}

TEST(hard_cycles, a_cas_succeeds_where_the_moved_update_was) {
  expect_agreement(
      threads({{to_r0(load_of(0, acquire)), cas(1, 0, 1, release), {store, 1, r0_xor(2)}},
               {{fetch_xor, 1, {1}}, load_of(1, acquire), {store, 0, {2}}}}));
}

TEST(hard_cycles, a_cas_succeeds_where_a_later_update_of_the_moved_thread_was) {
  expect_agreement(
      threads({{cas(0, 2, 1), {fetch_xor, 0, {3}, acquire}, {store, 1, {1}}},
               {to_r0(load_of(1)), cas(0, 0, 1), if_odd(r0_xor(0), {{store, 0, {2}}})}}));
}

TEST(hard_cycles, a_cas_fails_on_a_write_that_it_would_have_matched) {
  statement changing = cas(0, 0, 1);
  changing.expected = r0_xor(0);
  expect_agreement(threads({{{retry, 0, {3}}, load_of(0, acquire), {store, 1, {2}}},
                            {to_r0(load_of(1)), changing, {store, 0, {3}}}}));
}

TEST(hard_cycles, a_cas_that_fails_on_the_cycle_releases_nothing) {
  statement changing = cas(0, 0, 1, release);
  changing.expected = r0_xor(2);
  expect_agreement(threads(
      {relay(0, 1, 1), {to_r0(load_of(1)), changing, {fetch_xor, 0, {2}}}, {{store, 0, {2}}}}));
}

TEST(hard_cycles, every_thread_acquires_before_its_store) {
  const sequence overtaker{{fetch_xor, 0, {1}}, load_of(0, acquire), {store, 1, {1}}};
  expect_agreement(threads({overtaker, relay(1, 2, 2), relay(2, 0, 2, release)}));
}

TEST(hard_cycles, a_cas_that_fails_on_the_cycle_acquires_nothing) {
  expect_agreement(threads({{{retry, 0, {1}, acquire}, {store, 1, {3}}},
                            {{store, 1, {1}}, {store, 0, {3}, release}},
                            relay(1, 0, 2)}));
}

TEST(hard_cycles, a_release_sequence_runs_through_an_early_update) {
  expect_agreement(threads({{{exchange, 0, {2}}},
                            {load_of(1), {store, 0, {2}, release}, load_of(1), {exchange, 0, {3}}},
                            {to_r0(load_of(0, acquire)), {store, 1, r0_xor(0)}}}));
}

TEST(hard_cycles, a_later_turn_does_not_stand_for_a_store_to_a_computed_address) {
  const sequence copier{to_r0(load_of(0)), {store, 1, r0_xor(2)}};
  const statement computed{.kind = store, .location = 0, .value = {1}, .target = r0_xor(3)};
  const sequence loop{twice({to_r0(load_of(1)), computed})};
  expect_agreement(threads({copier, copier, loop}));
  const listing symmetric = threads({{{.kind = twins, .parts = {copier}}}, loop});
  expect_included(explore_listing(symmetric).outcomes,
                  enumerate_candidates(symmetric).allowed.outcomes, "is forbidden or repeated");
}

TEST(hard_cycles, a_later_turn_does_not_stand_for_a_store_that_was_skipped) {
  expect_agreement(threads(
      {{twice({{fetch_xor, 0, {3}}, to_r0(load_of(0)), if_odd(r0_xor(1), {{store, 1, {2}}})})},
       {to_r0(load_of(1)), {store, 0, r0_xor(0)}}}));
}

TEST(hard_cycles, the_cas_after_a_retry_loop_is_no_retry) {
  expect_agreement(threads({{to_r0(load_of(0)), {store, 1, r0_xor(0)}},
                            {{retry, 1, {1}}, to_r0(cas(1, 1, 3)), {store, 0, r0_xor(2)}}}));
}

TEST(hard_cycles, a_write_that_only_a_probe_makes_is_seen_by_each_later_read) {
  statement changing = cas(0, 0, 3);
  changing.expected = r0_xor(3);
  expect_agreement(threads(
      {{load_of(0), {store, 1, {2}, release}}, {to_r0(load_of(1)), changing, {retry, 0, {2}}}}));
}

// A listing's statements share their sites, so this one is written out. Whatever the first turn
// reads, the thread takes the same steps, and its last store depends on the second turn alone.
TEST(hard_cycles, the_other_arm_of_a_branch_is_not_the_next_turn) {
  const auto body = [] {
    std::array<atomic<int>, 2> inputs{};
    atomic<int> aside{0};
    atomic<int> output{0};
    std::array<int, 2> seen{};
    parallel(
        [&] {
          for (int turn = 0; turn < 2; ++turn) {
            seen[turn] = inputs[turn].load(relaxed);
            if (seen[turn] == 1) {
              aside.store(1, relaxed);
            } else {
              aside.store(2, relaxed);
            }
          }
          output.store(seen[1] + 1, relaxed);
        },
        [&] {
          inputs[1].store(2, relaxed);
          inputs[0].store(output.load(relaxed) == 1 ? 1 : 0, relaxed);
        });
    observe(std::to_string(seen[0]) + std::to_string(seen[1]));
  };
  EXPECT_TRUE(explore(body, {.memory_model = "rc11-lb"}).outcomes.contains("10"));
}

TEST(hard_cycles, one_that_begins_at_an_acquire_is_shown_and_replayed) {
  const auto body = [] {
    atomic<int> x{0};
    atomic<int> y{0};
    atomic<int> z{0};
    int seen = 0;
    parallel(
        [&] {
          x.fetch_add(1, relaxed);
          seen = x.load(acquire);
          y.store(1, relaxed);
        },
        [&] {
          if (y.load(acquire) == 1) z.store(1, relaxed);
        },
        [&] {
          if (z.load(acquire) == 1) x.store(2, release);
        });
    check(seen != 3);
  };
  const result found = explore(body, {.memory_model = "rc11-lb"});
  ASSERT_TRUE(found.failure);
  EXPECT_EQ(found.failure->kind, failure_kind::check);
  const std::vector<trace_step>& steps = found.failure->trace.steps;
  for (int index = 0; index < std::ssize(steps); ++index) EXPECT_LT(steps[index].reads_from, index);
  const result again = explore(body, {}, {.schedule = found.failure->schedule});
  ASSERT_TRUE(again.failure);
  EXPECT_TRUE(again.failure->trace == found.failure->trace);
}

}  // namespace
}  // namespace fencepost::oracle::cycles::hard
