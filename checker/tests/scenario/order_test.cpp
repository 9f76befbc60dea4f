// Which calls happen before which, and which results that allows.
#include <array>
#include <atomic>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include <fencepost/scenario/specification.hpp>

namespace {

using fencepost::call;
using fencepost::history;
using fencepost::scenario;
using fencepost::verdict;
using testing::ElementsAre;
using testing::HasSubstr;

using two_flags = std::array<fencepost::atomic<bool>, 2>;
using flag_values = std::array<bool, 2>;
using flag_specification = fencepost::specification<two_flags, flag_values>;

flag_specification flag_calls(std::memory_order storing, std::memory_order loading) {
  flag_specification spec("flag_calls()");
  spec.operation(
      "raise", [=](two_flags& flags, int which) { flags[which].store(true, storing); },
      [](flag_values& flags, int which) { flags[which] = true; }, fencepost::one_of{0, 1});
  spec.operation(
      "look", [=](two_flags& flags, int which) { return flags[which].load(loading); },
      [](flag_values& flags, int which) { return flags[which]; }, fencepost::one_of{0, 1});
  spec.operation("idle", [](two_flags& /*flags*/) {});
  return spec;
}

flag_specification released_flag_calls() {
  return flag_calls(std::memory_order_release, std::memory_order_acquire);
}

fencepost::result explore_calls(const fencepost::any_specification& spec, const scenario& calls) {
  return fencepost::explore([&] { run_scenario(spec, calls); });
}

// For each execution, the pairs of different threads' calls that are ordered, as in "0<2 1<2".
std::set<std::string> crossings(flag_specification spec, const scenario& calls) {
  spec.invariant("", [](two_flags& /*flags*/, const history& finished) {
    for (const auto& first : finished) {
      for (const auto& second : finished) {
        if (first.by.thread == second.by.thread || !first.happens_before(second)) continue;
        fencepost::observe(std::to_string(first.by.id) + "<" + std::to_string(second.by.id));
      }
    }
    fencepost::observe(".");
    return true;
  });
  const fencepost::result found = explore_calls(spec, calls);
  EXPECT_EQ(found.verdict, verdict::exhausted);
  std::set<std::string> seen;
  for (const auto& [outcome, count] : found.outcomes) seen.insert(outcome);
  return seen;
}

TEST(scenario_order, a_call_overlaps_the_one_that_acquires_it_and_precedes_the_next) {
  const scenario calls{.threads = {{call("raise", 0)}, {call("look", 0), call("look", 1)}}};
  EXPECT_THAT(crossings(released_flag_calls(), calls), ElementsAre(".", "0<2 ."));
}

TEST(scenario_order, reading_from_a_call_without_synchronising_orders_nothing) {
  const scenario calls{.threads = {{call("raise", 0)}, {call("look", 0), call("look", 1)}}};
  EXPECT_THAT(crossings(flag_calls(std::memory_order_release, std::memory_order_relaxed), calls),
              ElementsAre("."));
}

TEST(scenario_order, a_call_with_a_step_after_its_release_is_not_over) {
  flag_specification spec = released_flag_calls();
  spec.operation(
      "raise_and_look",
      [](two_flags& flags) {
        flags[0].store(true);
        flags[1].load();
      },
      [](flag_values& flags) { flags[0] = true; });
  EXPECT_THAT(
      crossings(spec, {.threads = {{call("raise_and_look")}, {call("look", 0), call("idle")}}}),
      ElementsAre("."));
}

TEST(scenario_order, calls_without_steps_are_ordered_only_through_their_own_thread) {
  EXPECT_THAT(crossings(released_flag_calls(),
                        {.threads = {{call("idle")}, {call("idle")}, {call("look", 0)}}}),
              ElementsAre("."));
  const scenario calls{
      .threads = {{call("idle"), call("raise", 0), call("idle")}, {call("look", 0), call("idle")}}};
  EXPECT_THAT(crossings(released_flag_calls(), calls), ElementsAre(".", "0<4 1<4 ."));
}

TEST(scenario_order, setup_comes_first_and_teardown_last) {
  const scenario calls{
      .setup = {call("idle")}, .threads = {{call("idle")}}, .teardown = {call("idle")}};
  EXPECT_THAT(crossings(released_flag_calls(), calls), ElementsAre("0<1 1<2 ."));
}

TEST(scenario_order, store_buffering_has_no_order_unless_it_is_seq_cst) {
  const scenario calls{
      .threads = {{call("raise", 0), call("look", 1)}, {call("raise", 1), call("look", 0)}}};
  const fencepost::result weak = explore_calls(released_flag_calls(), calls);
  ASSERT_TRUE(weak.failure);
  EXPECT_THAT(weak.failure->message, HasSubstr("call 1, thread 1: look(1) -> false"));
  EXPECT_THAT(weak.failure->message, HasSubstr("call 3, thread 2: look(0) -> false"));
  EXPECT_TRUE(
      explore_calls(flag_calls(std::memory_order_seq_cst, std::memory_order_seq_cst), calls).ok);
}

// An order that only kept each thread's own would put "deny" first, and pass.
TEST(scenario_order, a_result_must_reflect_a_call_of_another_thread_that_happens_before_it) {
  flag_specification spec = released_flag_calls();
  spec.operation("sync", [](two_flags& flags) { flags[0].load(); });
  spec.operation(
      "deny", [](two_flags& /*flags*/) { return false; },
      [](flag_values& flags) { return flags[0]; });
  EXPECT_TRUE(explore_calls(spec, {.threads = {{call("raise", 0)}, {call("deny")}}}).ok);
  const fencepost::result found =
      explore_calls(spec, {.threads = {{call("raise", 0)}, {call("sync"), call("deny")}}});
  ASSERT_TRUE(found.failure);
  EXPECT_THAT(found.failure->message, HasSubstr("deny() -> false, after call 0"));
}

TEST(scenario_order, final_state_and_invariants_are_checked) {
  const scenario calls{.threads = {{call("raise", 0)}, {call("raise", 1)}}};
  flag_specification forgetful = released_flag_calls();
  forgetful.final_state(
      "flags",
      [](two_flags& flags) {
        return std::vector{flags[0].load(), false};
      },
      [](const flag_values& flags) { return flags; });
  EXPECT_THAT(explore_calls(forgetful, calls).failure.value().message,
              HasSubstr("at the end: flags -> [1, 0]"));

  flag_specification exclusive = released_flag_calls();
  exclusive.invariant("one flag at most", [](two_flags& flags, const history& /*calls*/) {
    return !flags[0].load() || !flags[1].load();
  });
  EXPECT_THAT(explore_calls(exclusive, calls).failure.value().message,
              HasSubstr("an invariant is broken: one flag at most"));
}

TEST(scenario_order, too_many_orders_is_incomplete) {
  fencepost::specification<int, int> spec("idle()");
  const auto zero = [](int /*state*/) { return 0; };
  spec.operation(
      "idle", [](int /*state*/) {}, [](int /*state*/) {});
  spec.final_state("wrong", zero, [](int /*state*/) { return 1; });
  const fencepost::result found =
      explore_calls(spec, {.threads = std::vector(12, std::vector{call("idle")})});
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_THAT(found.message, HasSubstr("fewer parallel calls"));
}

TEST(scenario_order, a_call_that_the_specification_does_not_allow_is_a_misuse) {
  flag_specification spec = released_flag_calls();
  spec.operation("alone", [](two_flags& /*flags*/) {}).quiescent();
  spec.operation("owner", [](two_flags& /*flags*/) {}).one_thread();
  const std::vector<std::pair<scenario, std::string>> cases{
      {{.setup = {call("lower", 0)}}, "has no operation lower"},
      {{.setup = {call("raise")}}, "raise is given 0 arguments, and takes 1"},
      {{.threads = {{call("alone")}}}, "thread 1 calls alone"},
      {{.threads = {{call("owner")}, {call("owner")}}}, "thread 2 calls owner"},
      {{.setup = std::vector(64, call("idle"))}, "at most 63"}};
  for (const auto& [calls, reason] : cases) {
    const fencepost::result found = explore_calls(spec, calls);
    ASSERT_TRUE(found.failure) << reason;
    EXPECT_EQ(found.failure->kind, fencepost::failure_kind::misuse);
    EXPECT_THAT(found.failure->message, HasSubstr(reason));
  }
}

}  // namespace
