// Drawing, shrinking and reporting.
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>

#include <gmock/gmock.h>

#include <fencepost/scenario.hpp>

#include "planted.hpp"

#include "pasted_model.inc"

namespace {

using fencepost::call;
using fencepost::check_scenarios;
using fencepost::failure_kind;
using fencepost::scenario;
using fencepost::scenario_options;
using fencepost::scenario_result;
using fencepost::verdict;
using testing::HasSubstr;
using testing::ThrowsMessage;

using counter = fencepost::atomic<int>;
using counter_specification = fencepost::specification<counter, int>;

counter_specification counter_calls() {
  counter_specification spec("counter_calls()");
  spec.operation(
      "add", [](counter& sum, int amount) { return sum.fetch_add(amount) + amount; },
      [](int& sum, int amount) { return sum += amount; }, fencepost::one_of{1, 2});
  return spec;
}

scenario_result find_aba(std::uint64_t seed) {
  return check_scenarios(planted::stack_calls<true>(), {.cases = 2000, .seed = seed});
}

TEST(scenario_search, finds_aba_and_shrinks_it_to_five_calls) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const scenario_result found = find_aba(seed);
    ASSERT_EQ(found.verdict, verdict::failed) << to_text(found);
    EXPECT_FALSE(found.ok);
    EXPECT_LE(found.culprit->size(), 5U) << to_text(found);
  }
}

TEST(scenario_search, finds_a_single_cas_and_shrinks_it_to_two_neighbours) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const scenario_result found =
        check_scenarios(planted::bitmap_calls<false>(), {.cases = 100, .seed = seed});
    ASSERT_EQ(found.verdict, verdict::failed) << to_text(found);
    EXPECT_THAT(*found.culprit,
                testing::AnyOf(scenario{.threads = {{call("mark", 0)}, {call("mark", 1)}}},
                               scenario{.threads = {{call("mark", 1)}, {call("mark", 0)}}}));
  }
}

TEST(scenario_search, passes_the_same_types_without_their_bugs) {
  for (const auto& spec : {planted::stack_calls<false>(), planted::bitmap_calls<true>()}) {
    const scenario_result found = check_scenarios(spec, {.cases = 50, .seed = 1});
    EXPECT_TRUE(found.ok) << to_text(found);
    EXPECT_EQ(found.verdict, verdict::sampled);
    EXPECT_EQ(found.scenarios, 50);
    EXPECT_GT(found.executions, 100U);
  }
}

TEST(scenario_search, report_has_the_seed_the_results_the_trace_and_the_model) {
  const scenario_result found = find_aba(7);
  const std::string text = to_text(found);
  EXPECT_THAT(text, HasSubstr("seed=7"));
  EXPECT_THAT(text, HasSubstr("call 0, setup: push()\n"));
  EXPECT_THAT(text, HasSubstr("planted.hpp:"));
  EXPECT_THAT(text, HasSubstr(found.model));
}

// The file is compiled above. After a change to the generator, paste the new text into it.
TEST(scenario_search, pasted_model_compiles_and_fails_the_same_way) {
  const scenario_result found = find_aba(1);
  std::ifstream file(FENCEPOST_PASTED_MODEL);
  ASSERT_EQ(std::string(std::istreambuf_iterator<char>(file), {}), found.model) << to_text(found);

  const fencepost::model pasted = fencepost::registered_models().at(0);
  EXPECT_EQ(pasted.name, "scenario.planted_stack_calls_true");
  const fencepost::result again = explore(pasted.body, pasted.options);
  ASSERT_TRUE(again.failure);
  EXPECT_EQ(again.failure->message, found.failure->message);
  EXPECT_EQ(to_text(*again.failure, {.places = false}), to_text(*found.failure, {.places = false}));
}

TEST(scenario_search, printed_model_keeps_the_options_and_quotes_names) {
  counter_specification spec("leaky(2)");
  spec.operation(
      "say \"x\"", [](counter& /*sum*/, int value) { return *new int(value); },
      fencepost::one_of{-4});
  const scenario_result found =
      check_scenarios(spec, {.cases = 1, .seed = 1, .model = {.spurious = 0, .check_leaks = true}});
  ASSERT_TRUE(found.failure);
  EXPECT_EQ(found.failure->kind, failure_kind::leak);
  EXPECT_EQ(found.culprit->size(), 1U);
  EXPECT_THAT(found.model,
              HasSubstr(R"(leaky_2, .spurious = 0, .engines = "rc11", .check_leaks = true))"));
  EXPECT_THAT(found.model, HasSubstr(R"(call("say \"x\"", -4))"));
}

TEST(scenario_search, result_and_printed_model_keep_the_memory_model) {
  EXPECT_THAT(to_text(check_scenarios(counter_calls(), {.cases = 5, .seed = 1})),
              HasSubstr(" under rc11-lb, seed=1"));
  const scenario_result found = check_scenarios(
      planted::bitmap_calls<false>(), {.cases = 100, .seed = 1, .model = {.memory_model = "rc11"}});
  EXPECT_EQ(found.memory_model, fencepost::memory_model::rc11);
  EXPECT_THAT(to_text(found), HasSubstr(" under rc11, seed=1"));
  EXPECT_THAT(found.model, HasSubstr(R"(.engines = "rc11", .memory_model = "rc11"))"));
}

TEST(scenario_search, a_search_cut_short_is_no_pass) {
  counter_specification spec = counter_calls();
  spec.operation("spin", [](counter& sum) {
    while (sum.load() >= 0) {
    }
  });
  const scenario_result spun =
      check_scenarios(spec, {.cases = 20, .seed = 1, .model = {.max_steps = 50}});
  EXPECT_FALSE(spun.ok);
  EXPECT_EQ(spun.verdict, verdict::incomplete);
  EXPECT_THAT(to_text(spun), testing::AllOf(HasSubstr("max_steps"), HasSubstr("call(\"spin\")")));

  const scenario_result late =
      check_scenarios(counter_calls(), {.cases = 20, .seed = 1, .time_limit = 1e-9});
  EXPECT_FALSE(late.ok);
  EXPECT_EQ(late.verdict, verdict::incomplete);
}

void expect_vacuous(const counter_specification& spec, const scenario_options& options,
                    const std::string& reason) {
  const scenario_result found = check_scenarios(spec, options);
  EXPECT_FALSE(found.ok);
  EXPECT_EQ(found.verdict, verdict::vacuous);
  EXPECT_THAT(found.message, HasSubstr(reason));
}

TEST(scenario_search, a_vacuous_search_is_no_pass) {
  counter_specification discarding = counter_calls();
  discarding.operation("discard", [](counter& /*sum*/) { fencepost::assume(false); });
  expect_vacuous(discarding, {.cases = 20, .seed = 1}, "no execution completed");

  counter_specification lopsided = counter_calls();
  lopsided.operations.front().weight(1'000'000);
  lopsided.operation("rare", [](counter& /*sum*/) {});
  expect_vacuous(lopsided, {.cases = 5, .seed = 1}, "no scenario tried rare");

  expect_vacuous(counter_calls(), {.cases = 5, .seed = 1, .model = {.must_reach = {"nine"}}},
                 "no scenario reached \"nine\"");
}

TEST(scenario_search, a_label_need_be_reached_in_only_one_scenario) {
  counter_specification spec = counter_calls();
  spec.operation("look", [](counter& sum) {
    if (sum.load() == 5) fencepost::reach("five");
  });
  EXPECT_TRUE(
      check_scenarios(spec, {.cases = 40, .seed = 1, .model = {.must_reach = {"five"}}}).ok);
}

TEST(scenario_search, draws_and_shrinks_keep_to_the_shape_and_the_roles) {
  counter_specification spec = counter_calls();
  spec.operation("alone", [](counter& /*sum*/) {}).quiescent();
  spec.operation("owner", [](counter& /*sum*/) {}).one_thread();
  const auto expect_allowed = [](const scenario& calls) {
    std::size_t parallel = 0;
    int owners = 0;
    for (const std::vector<call>& thread : calls.threads) {
      EXPECT_THAT(thread, testing::Not(testing::Contains(call("alone"))));
      owners += testing::Value(thread, testing::Contains(call("owner"))) ? 1 : 0;
      parallel += thread.size();
    }
    EXPECT_LE(owners, 1);
    EXPECT_LE(parallel, 6U);
    EXPECT_LE(calls.threads.size(), 4U);
  };
  const auto generator = scenarios_of(spec, {.threads = 4, .parallel_calls = 6});
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const rc::Shrinkable<scenario> drawn = generator(rc::Random(seed));
    EXPECT_EQ(drawn.value(), generator(rc::Random(seed)).value());
    EXPECT_GE(drawn.value().threads.size(), 2U);
    expect_allowed(drawn.value());
    rc::seq::forEach(drawn.shrinks(), [&](const auto& each) { expect_allowed(each.value()); });
  }
}

void expect_refused(const counter_specification& spec, scenario_options options,
                    const std::string& reason) {
  options.seed = 1;
  options.cases = options.cases.value_or(1);
  EXPECT_THAT([&] { check_scenarios(spec, options); },
              ThrowsMessage<std::invalid_argument>(HasSubstr(reason)));
}

TEST(scenario_search, refuses_what_makes_no_sense) {
  expect_refused(counter_specification("empty()"), {}, "empty() has no operation");
  expect_refused(counter_calls(), {.cases = 0}, "cases");
  expect_refused(counter_calls(), {.shape = {.threads = 1}}, ".threads");
  expect_refused(counter_calls(), {.shape = {.setup_calls = -1}}, ".setup_calls");
  expect_refused(counter_calls(), {.shape = {.parallel_calls = 60}}, "at most 63 calls");
  expect_refused(counter_calls(), {.model = {.expect = "check"}}, ".expect");
  expect_refused(counter_calls(), {.model = {.engines = "relacy"}}, "rc11");
  expect_refused(counter_calls(), {.model = {.memory_model = "tso"}}, R"(.memory_model is "tso")");

  counter_specification twice = counter_calls();
  twice.operation("add", [](counter& /*sum*/) {});
  expect_refused(twice, {}, "two operations are named add");

  counter_specification valueless = counter_calls();
  valueless.operations.front().arguments.front().values.clear();
  expect_refused(valueless, {}, "an argument of add has no values");
  EXPECT_THROW(fencepost::between(2, 1), std::invalid_argument);
}

}  // namespace
