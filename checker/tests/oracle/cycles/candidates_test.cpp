// The oracle for rc11-lb alone, on programs whose answers follow from the model's definition.
#include "candidates.hpp"

#include <utility>

#include <gtest/gtest.h>

namespace fencepost::oracle::cycles::known_answers {
namespace {

using enum verb;

constexpr operand what_was_read{0, operand::form::mixed, 0};

statement load_of(int location, std::memory_order order = std::memory_order_relaxed) {
  return {.kind = load, .location = location, .order = order, .into = 0};
}

statement if_odd(sequence taken, sequence otherwise = {}) {
  return {
      .kind = branch, .value = what_was_read, .parts = {std::move(taken), std::move(otherwise)}};
}

// Beside a thread that copies x1 to x0, and so holds its own store back.
answers beside_a_copier(sequence first) {
  const sequence copier{load_of(1), {store, 0, what_was_read}};
  return enumerate_candidates({{{.kind = spawn, .parts = {std::move(first), copier}}}});
}

bool has_cycle(const answers& found) { return found.allowed.executions > found.acyclic.executions; }

TEST(cycles_oracle, a_store_overtakes_an_unrelated_load) {
  const answers found = beside_a_copier({load_of(0), {store, 1, {1}}});
  EXPECT_EQ(found.acyclic.executions, 3U);
  EXPECT_EQ(found.steady.executions, 4U);
  EXPECT_TRUE(found.allowed.outcomes.contains("t1 t1 t 110000"));
}

TEST(cycles_oracle, values_out_of_thin_air_are_guessed_and_rejected) {
  const answers found = beside_a_copier({load_of(0), {store, 1, what_was_read}});
  EXPECT_EQ(found.forbidden, static_cast<unsigned>(number_limit));
  EXPECT_FALSE(has_cycle(found));
}

TEST(cycles_oracle, orders_and_dependencies_hold_a_store_back) {
  const statement write{store, 1, {1}};
  const statement barrier{.kind = fence, .order = std::memory_order_release};
  const statement recall{.kind = read_cell, .location = first_cell, .into = 0};
  for (const sequence& first : std::vector<sequence>{
           {load_of(0, std::memory_order_acquire), write},
           {load_of(0), {store, 1, {1}, std::memory_order_release}},
           {load_of(0), barrier, write},
           {load_of(0), {.kind = spawn, .parts = {{write}}}},
           {load_of(0), if_odd({write})},
           {load_of(0), {.kind = store, .location = 0, .value = {1}, .target = what_was_read}},
           {load_of(0), {write_cell, first_cell, what_was_read}, recall, {store, 1, what_was_read}},
           {load_of(0),
            if_odd({}, {{write_cell, first_cell, {1}}}),
            recall,
            {store, 1, {1, operand::form::mixed}}},
           {{spin, 0}, write}}) {
    const answers found = beside_a_copier(first);
    EXPECT_FALSE(has_cycle(found)) << listing{first};
    EXPECT_GT(found.forbidden, 0U) << listing{first};
  }
}

TEST(cycles_oracle, a_dependency_is_semantic) {
  const statement write{store, 1, {1}};
  EXPECT_TRUE(has_cycle(beside_a_copier({load_of(0), {store, 1, {1, operand::form::cancelled}}})));
  EXPECT_TRUE(has_cycle(beside_a_copier({load_of(0), if_odd({write}, {write})})));
  const statement update{fetch_xor, 1, {2}};
  const sequence copier{load_of(1), {store, 0, what_was_read}};
  const sequence either_way{load_of(0), if_odd({update}, {update})};
  const listing subject{{{.kind = spawn, .parts = {either_way, copier, {write}}}}};
  EXPECT_TRUE(enumerate_candidates(subject).allowed.outcomes.contains("t31 t3 t t 330000"));
}

TEST(cycles_oracle, a_branch_that_has_ended_makes_a_cycle_unsteady) {
  const answers found = beside_a_copier({load_of(0), if_odd({{load, 2}}), {store, 1, {1}}});
  EXPECT_TRUE(has_cycle(found));
  EXPECT_EQ(found.steady.executions, found.acyclic.executions);
}

}  // namespace
}  // namespace fencepost::oracle::cycles::known_answers
