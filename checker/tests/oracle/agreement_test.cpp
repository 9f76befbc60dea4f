// The explorer against the oracle under rc11, on generated programs.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "enumerator.hpp"
#include "generation/generator.hpp"
#include "support.hpp"
#include "through_seam.hpp"

namespace fencepost::oracle {
namespace {

// A broken explorer may never finish.
result explore_briefly(const program& subject) {
  return explore_through_seam(subject, {.time_limit = 20});
}

// A search stops at its first failure, so that must be of a kind that the oracle found.
void require_same_failure(const result& explored, const behaviours& expected) {
  if (!explored.failure) RC_FAIL(expected.races ? "a race was missed" : "a hang was missed");
  const failure_kind kind = explored.failure->kind;
  const bool hangs = kind == failure_kind::deadlock || kind == failure_kind::livelock;
  RC_ASSERT((kind == failure_kind::data_race && expected.races) || (hangs && expected.hangs));
}

void require_agreement(const program& subject, const behaviours& expected) {
  const result explored = explore_briefly(subject);
  RC_LOG() << "the explorer's verdict is " << describe(explored) << '\n';
  if (expected.races || expected.hangs) return require_same_failure(explored, expected);
  RC_ASSERT(to_string(explored.verdict) == (expected.executions > 0 ? "exhausted" : "vacuous"));
  // How many executions one wake-up makes depends on how an engine represents it.
  if (subject.contains(action::condition_wait)) {
    RC_ASSERT(outcome_names(explored.outcomes) == outcome_names(expected.outcomes));
  } else {
    RC_ASSERT(explored.outcomes == expected.outcomes);
    RC_ASSERT(explored.executions == expected.executions);
  }
}

TEST_F(generated_programs, explorer_agrees_with_the_axioms) {
  int racing = 0;
  int hanging = 0;
  int sound = 0;
  std::uint64_t executions = 0;
  ASSERT_TRUE(rc::check([&] {
    const program subject = *programs();
    const behaviours expected = enumerate(subject);
    require_agreement(subject, expected);
    ++(expected.races ? racing : expected.hangs ? hanging : sound);
    if (!expected.races && !expected.hangs) executions += expected.executions;
  }));
  std::cout << racing << " programs race and " << hanging << " hang; the other " << sound
            << " have " << executions << " executions\n";
  // Programs that fail compare little, so they must be present but not prevail.
  EXPECT_GT(racing, sound / 20);
  EXPECT_GT(hanging, sound / 20);
  EXPECT_GT(sound, racing + hanging);
}

TEST_F(generated_programs, strengthening_an_order_adds_nothing) {
  int narrowed = 0;
  ASSERT_TRUE(rc::check([&] {
    const strengthening pair = *strengthenings();
    const result weaker = explore_briefly(pair.weaker);
    if (weaker.failure) return;
    const result stronger = explore_briefly(pair.stronger);
    RC_LOG() << describe(weaker) << ", then " << describe(stronger) << '\n';
    RC_ASSERT(weaker.verdict != verdict::incomplete && stronger.verdict != verdict::incomplete);
    RC_ASSERT(!stronger.failure);
    for (const auto& outcome : stronger.outcomes) {
      RC_ASSERT(weaker.outcomes.contains(outcome.first));
      RC_ASSERT(outcome.second <= weaker.outcomes.at(outcome.first));
    }
    if (stronger.executions < weaker.executions) ++narrowed;
  }));
  EXPECT_GT(narrowed, 0) << "no strengthening had any effect";
}

// The program's first thread, run by a group of interchangeable threads beside its second thread.
void run_with_twins(const program& subject, int twins, bool nested) {
  const phase& scripts = *std::find_if(subject.phases.begin(), subject.phases.end(),
                                       [](const phase& each) { return each.size() > 1; });
  shared_objects shared;
  const auto group = [&] {
    parallel_symmetric(twins, [&] { seam_thread(shared).run(scripts[0], nullptr); });
  };
  if (nested) {
    parallel(group, [&] { seam_thread(shared).run(scripts[1], nullptr); });
  } else {
    group();
  }
  for (const atomic<int>& location : shared.locations)
    observe(std::to_string(location.load_plain()));
}

TEST_F(generated_programs, symmetry_loses_no_outcome_and_no_failure) {
  int reduced = 0;
  ASSERT_TRUE(rc::check([&] {
    const program subject = *programs();
    const auto parallel_phase = std::find_if(subject.phases.begin(), subject.phases.end(),
                                             [](const phase& each) { return each.size() > 1; });
    RC_PRE(parallel_phase != subject.phases.end());
    const std::size_t steps = (*parallel_phase)[0].size();
    const bool nested = 2 * steps + (*parallel_phase)[1].size() <= 8;
    RC_PRE(steps <= 5);
    const int twins = steps == 1 || (steps == 2 && !nested) ? 3 : 2;
    const auto body = [&] { run_with_twins(subject, twins, nested); };
    const model_options options{.spurious = subject.spurious, .memory_model = "rc11"};
    const result whole = explore(body, options, {.symmetry = false});
    const result part = explore(body, options);
    RC_ASSERT(to_string(part.verdict) == to_string(whole.verdict));
    if (whole.failure) return;
    RC_ASSERT(outcome_names(part.outcomes) == outcome_names(whole.outcomes));
    RC_ASSERT(part.executions <= whole.executions);
    if (part.executions < whole.executions) ++reduced;
  }));
  EXPECT_GT(reduced, programs_per_property / 4);
}

TEST_F(generated_programs, shares_add_up_to_the_whole_search) {
  ASSERT_TRUE(rc::check([] {
    const program subject = *programs();
    const auto granularity = *rc::gen::element<std::uint64_t>(1, 3, 20, 1000);
    std::vector<result> shares;
    for (std::uint64_t index = 0; index < 2; ++index) {
      const search_share share{granularity, [=](std::uint64_t part) { return part % 2 == index; }};
      shares.push_back(explore_through_seam(subject, {.share = share}));
    }
    const result merged = merge_shares(shares, {});
    const result whole = explore_briefly(subject);
    RC_ASSERT(to_string(merged.verdict) == to_string(whole.verdict));
    if (whole.failure) {
      RC_ASSERT(merged.failure->schedule == whole.failure->schedule);
    } else {
      RC_ASSERT(merged.outcomes == whole.outcomes);
      RC_ASSERT(merged.blocked == whole.blocked);
    }
  }));
}

}  // namespace
}  // namespace fencepost::oracle
