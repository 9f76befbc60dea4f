// The oracle alone, on programs whose answers are published or can be counted.
#include "enumerator.hpp"

#include <utility>

#include <gtest/gtest.h>

namespace fencepost::oracle::known_answers {
namespace {

using enum action;

constexpr auto relaxed = std::memory_order_relaxed;
constexpr auto acquire = std::memory_order_acquire;
constexpr auto release = std::memory_order_release;
constexpr auto seq_cst = std::memory_order_seq_cst;

behaviours of_threads(phase scripts, int spurious = 0) {
  return enumerate({{std::move(scripts)}, spurious});
}

TEST(oracle, store_buffering_needs_seq_cst) {
  const auto with = [](std::memory_order storing, std::memory_order loading) {
    return of_threads({{{store, 0, storing, 1}, {load, 1, loading}},
                       {{store, 1, storing, 1}, {load, 0, loading}}});
  };
  EXPECT_TRUE(with(release, acquire).outcomes.contains("[0] [0] [1,1,0,0]"));
  EXPECT_FALSE(with(seq_cst, seq_cst).outcomes.contains("[0] [0] [1,1,0,0]"));
  EXPECT_EQ(with(seq_cst, seq_cst).executions, 3U);
}

TEST(oracle, load_buffering_is_forbidden) {
  const behaviours found =
      of_threads({{{load, 0}, {store, 1, relaxed, 1}}, {{load, 1}, {store, 0, relaxed, 1}}});
  EXPECT_EQ(found.executions, 3U);
  EXPECT_FALSE(found.outcomes.contains("[1] [1] [1,1,0,0]"));
}

TEST(oracle, increments_take_every_order_once) {
  const script twice(2, {fetch_add, 0, relaxed, 1});
  EXPECT_EQ(of_threads({twice, twice, twice}).executions, 90U);  // 6! / (2! 2! 2!)
}

TEST(oracle, only_a_read_modify_write_continues_a_release_sequence) {
  const auto with = [](action continuing) {
    return of_threads(
        {{{plain_store, 1, relaxed, 1}, {store, 0, release, 1}, {continuing, 0, relaxed, 2}},
         {{load, 0, acquire}, {.kind = plain_load, .location = 1, .when = guard::if_nonzero}}});
  };
  EXPECT_FALSE(with(exchange).races);
  EXPECT_TRUE(with(store).races);
}

TEST(oracle, spurious_failures_are_bounded_per_thread) {
  const script tries(2, {weak_cas, 0, relaxed, 0, 0});
  EXPECT_EQ(of_threads({tries, {}}, 0).executions, 1U);
  EXPECT_EQ(of_threads({tries, {}}, 1).executions, 3U);
  EXPECT_EQ(of_threads({tries, {}}, 2).executions, 4U);
  EXPECT_EQ(of_threads({tries}, 2).executions, 1U);
}

TEST(oracle, opposite_lock_orders_deadlock) {
  EXPECT_FALSE(of_threads({{{lock, 0}, {lock, 1}}, {{lock, 0}, {lock, 1}}}).hangs);
  EXPECT_TRUE(of_threads({{{lock, 0}, {lock, 1}}, {{lock, 1}, {lock, 0}}}).hangs);
}

TEST(oracle, a_fence_acquires_nothing_through_a_failed_try_lock) {
  const behaviours found = of_threads({{{store, 0, relaxed, 1}, {lock}, {unlock}, {lock}},
                                       {{try_lock}, {fence, 0, acquire}, {load}}});
  // One for each of the two critical sections in which the attempt can fail.
  EXPECT_EQ(found.outcomes.at("[] [0,0] [1,0,0,0]"), 2U);
}

TEST(oracle, notify_one_wakes_one_waiter) {
  const operation set{store, 0, relaxed, 1};
  EXPECT_TRUE(of_threads({{{notify_one}, set}, {{wait}}}).hangs);
  EXPECT_FALSE(of_threads({{set, {notify_one}}, {{wait}}}).hangs);
  EXPECT_TRUE(of_threads({{set, {notify_one}}, {{wait}}, {{wait}}}).hangs);
  EXPECT_FALSE(of_threads({{set, {notify_one}, {notify_one}}, {{wait}}, {{wait}}}).hangs);
  EXPECT_FALSE(of_threads({{set, {notify_all}}, {{wait}}, {{wait}}}).hangs);
}

}  // namespace
}  // namespace fencepost::oracle::known_answers
