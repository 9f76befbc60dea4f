// The explorer against the oracle under rc11-lb, on generated programs.
#include <cstdint>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <fencepost/model.hpp>

#include "../support.hpp"
#include "as_model.hpp"
#include "candidates.hpp"
#include "rings.hpp"

namespace fencepost::oracle::cycles {
namespace {

class generated_rings : public generated_programs {};

rc::Gen<listing> rings(family wanted) {
  const auto seeds =
      rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
  return rc::gen::shrink(
      rc::gen::map(seeds, [=](std::uint64_t seed) { return make_ring(wanted, seed); }),
      [](const listing& subject) { return rc::seq::fromContainer(simpler_than(subject)); });
}

bool fails(const behaviours& expected) { return expected.races || expected.hangs; }

bool differ(const behaviours& fewer, const behaviours& more) {
  return fails(fewer) != fails(more) || (!fails(more) && fewer.executions != more.executions);
}

// What the programs of one family had in them.
struct census {
  void add(const answers& expected) {
    ++programs;
    if (expected.forbidden > 0) ++with_forbidden;
    if (fails(expected.allowed)) {
      ++(fails(expected.acyclic) ? failing_anyway : failing_by_cycle);
      return;
    }
    executions += expected.allowed.executions;
    cyclic += expected.allowed.executions - expected.acyclic.executions;
    if (differ(expected.acyclic, expected.allowed)) ++with_cycles;
  }

  void report() const {
    std::cout << "Of " << programs << " programs, " << failing_anyway << " fail under rc11 and "
              << failing_by_cycle << " only by a cycle. The others have " << executions
              << " executions, with " << cyclic << " cyclic ones in " << with_cycles
              << " programs. " << with_forbidden << " have a cycle that is held back.\n";
    EXPECT_GT(with_cycles, programs / 4);
    EXPECT_GT(with_forbidden, programs / 20);
  }

  int programs = 0;
  int failing_anyway = 0;
  int failing_by_cycle = 0;
  int with_cycles = 0;
  int with_forbidden = 0;
  std::uint64_t executions = 0;
  std::uint64_t cyclic = 0;
};

// Checks the verdict, and says whether there are outcomes to compare.
bool require_verdict(const result& explored, const answers& expected) {
  RC_LOG() << "the explorer's verdict is " << describe(explored) << '\n';
  if (!explored.failure) {
    if (fails(expected.steady))
      RC_FAIL(expected.steady.races ? "a race was missed" : "a hang was missed");
    RC_ASSERT(to_string(explored.verdict) == "exhausted");
    return true;
  }
  const failure_kind kind = explored.failure->kind;
  const bool hangs = kind == failure_kind::deadlock || kind == failure_kind::livelock;
  RC_ASSERT((kind == failure_kind::data_race && expected.allowed.races) ||
            (hangs && expected.allowed.hangs));
  return false;
}

using outcome_counts = std::map<std::string, std::uint64_t>;

void require_included(const outcome_counts& fewer, const outcome_counts& more, const char* fault) {
  for (const auto& [outcome, count] : fewer) {
    const std::uint64_t limit = more.contains(outcome) ? more.at(outcome) : 0;
    if (count > limit)
      RC_FAIL(std::to_string(count - limit) + " of " + std::to_string(count) +
              " with the outcome '" + outcome + "' " + fault);
  }
}

// Where the oracle has nothing unsteady, the two bounds are the same.
result require_between_bounds(const listing& subject, const answers& expected) {
  result explored = explore_listing(subject, {.time_limit = 20});
  if (require_verdict(explored, expected)) {
    require_included(expected.steady.outcomes, explored.outcomes, "were missed");
    require_included(explored.outcomes, expected.allowed.outcomes, "are forbidden or repeated");
    RC_ASSERT(explored.executions >= expected.steady.executions);
    RC_ASSERT(explored.executions <= expected.allowed.executions);
  }
  return explored;
}

// The explorer under rc11 is checked by another oracle, so this checks the present one.
TEST_F(generated_rings, without_cycles_are_those_of_rc11) {
  ASSERT_TRUE(rc::check([] {
    const listing subject = *rings(*rc::gen::element(family::steady, family::diverging));
    const behaviours expected = enumerate_candidates(subject).acyclic;
    const result explored = explore_listing(subject, {.memory_model = memory_model::rc11});
    if (require_verdict(explored, {expected, expected, expected})) {
      RC_ASSERT(explored.outcomes == expected.outcomes);
    }
  }));
}

TEST_F(generated_rings, steady_ones_have_exactly_the_allowed_executions) {
  census seen;
  ASSERT_TRUE(rc::check([&] {
    const listing subject = *rings(family::steady);
    const answers expected = enumerate_candidates(subject);
    RC_PRE(!differ(expected.steady, expected.allowed));
    require_between_bounds(subject, expected);
    seen.add(expected);
  }));
  seen.report();
  EXPECT_GT(seen.failing_by_cycle, 0);
}

TEST_F(generated_rings, diverging_ones_have_all_that_is_promised_and_nothing_forbidden) {
  census seen;
  int beyond_promise = 0;
  int incomplete = 0;
  int losing_outcome = 0;
  int losing_failure = 0;
  std::uint64_t unsteady = 0;
  std::uint64_t missed = 0;
  ASSERT_TRUE(rc::check([&] {
    const listing subject = *rings(family::diverging);
    const answers expected = enumerate_candidates(subject);
    const result explored = require_between_bounds(subject, expected);
    seen.add(expected);
    if (!differ(expected.steady, expected.allowed)) return;
    ++beyond_promise;
    if (fails(expected.allowed)) {
      if (!explored.failure) ++losing_failure;
      return;
    }
    unsteady += expected.allowed.executions - expected.steady.executions;
    missed += expected.allowed.executions - explored.executions;
    if (explored.executions < expected.allowed.executions) ++incomplete;
    if (explored.outcomes.size() < expected.allowed.outcomes.size()) ++losing_outcome;
  }));
  seen.report();
  std::cout << beyond_promise << " programs have unsteady executions. The explorer missed "
            << missed << " of those " << unsteady << ", in " << incomplete
            << " programs. It missed an outcome in " << losing_outcome << ", and a failure in "
            << losing_failure << ".\n";
  EXPECT_GT(beyond_promise, seen.programs / 5);
}

TEST_F(generated_rings, contended_ones_have_all_that_is_promised_and_nothing_forbidden) {
  census seen;
  ASSERT_TRUE(rc::check([&] {
    const listing subject = *rings(family::contended);
    const answers expected = enumerate_candidates(subject);
    require_between_bounds(subject, expected);
    seen.add(expected);
  }));
  seen.report();
}

// Forgets which twin was which, and how many executions had each outcome.
outcome_counts without_identities(const outcome_counts& outcomes) {
  outcome_counts kept;
  for (const auto& [outcome, count] : outcomes) {
    std::istringstream words(outcome);
    std::multiset<std::string> twins;
    std::string text;
    for (std::string log; words >> log;) {
      if (log.front() == 's') {
        twins.insert(log);
      } else {
        text += log + ' ';
      }
    }
    for (const std::string& log : twins) text += log + ' ';
    kept[text] = 1;
  }
  return kept;
}

TEST_F(generated_rings, symmetric_ones_have_the_allowed_outcomes) {
  census seen;
  ASSERT_TRUE(rc::check([&] {
    const listing subject = *rings(family::symmetric);
    const answers expected = enumerate_candidates(subject);
    const result explored = explore_listing(subject, {.time_limit = 20});
    seen.add(expected);
    if (!require_verdict(explored, expected)) return;
    const outcome_counts found = without_identities(explored.outcomes);
    require_included(without_identities(expected.steady.outcomes), found, "were missed");
    require_included(found, without_identities(expected.allowed.outcomes), "are forbidden");
  }));
  seen.report();
}

TEST_F(generated_rings, shares_add_up_to_the_whole_search) {
  ASSERT_TRUE(rc::check([] {
    const listing subject = *rings(*rc::gen::element(family::steady, family::diverging));
    const auto granularity = *rc::gen::element<std::uint64_t>(1, 3, 20, 1000);
    std::vector<result> shares;
    for (std::uint64_t index = 0; index < 2; ++index) {
      const search_share share{granularity, [=](std::uint64_t part) { return part % 2 == index; }};
      shares.push_back(explore_listing(subject, {.share = share}));
    }
    const result merged = merge_shares(shares, {});
    const result whole = explore_listing(subject);
    RC_ASSERT(to_string(merged.verdict) == to_string(whole.verdict));
    if (whole.failure) return;
    RC_ASSERT(merged.outcomes == whole.outcomes);
    RC_ASSERT(merged.executions == whole.executions);
    RC_ASSERT(merged.blocked == whole.blocked);
  }));
}

}  // namespace
}  // namespace fencepost::oracle::cycles
