// The forms of a counterexample, agreement between engines, and the GoogleTest assertion.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <gmock/gmock.h>

#include <fencepost/gtest.hpp>
#include <fencepost/report.hpp>

#include "report/check_report.hpp"

namespace fencepost::detail {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

// With FENCEPOST_UPDATE_SNAPSHOTS set, rewrites the snapshot instead.
void expect_snapshot(const std::string& name, const std::string& actual) {
  const std::string path = CLI_SNAPSHOTS "/" + name;
  if (std::getenv("FENCEPOST_UPDATE_SNAPSHOTS") != nullptr) std::ofstream(path) << actual;
  std::ostringstream stored;
  stored << std::ifstream(path).rdbuf();
  EXPECT_EQ(actual, stored.str()) << path;
}

source_place at_line(int line) { return {"/src/mailbox.cpp", line}; }

// Built as data, so that the snapshots do not depend on an engine's order of search.
failure stale_mailbox() {
  constexpr auto relaxed = std::memory_order_relaxed;
  using enum step_kind;
  return {.message = "the data follows the flag at mailbox.cpp:22",
          .summary = "the data follows the flag",
          .place = at_line(22),
          .thread = 2,
          .trace = {.steps =
                        {
                            {.kind = construct, .location = 0, .written = "0", .place = at_line(3)},
                            {.kind = spawn, .place = at_line(5)},
                            {.thread = 1,
                             .kind = rmw,
                             .detail = "fetch_add",
                             .location = 1,
                             .read = "0",
                             .written = "1",
                             .order = std::memory_order_release,
                             .site = "mailbox.send",
                             .place = at_line(10)},
                            {.thread = 1,
                             .kind = store,
                             .location = 0,
                             .written = "7",
                             .order = relaxed,
                             .site = "mailbox.cpp:11",
                             .place = at_line(11)},
                            {.thread = 2,
                             .kind = load,
                             .location = 1,
                             .read = "1",
                             .order = std::memory_order_acquire,
                             .site = "mailbox.receive",
                             .place = at_line(20),
                             .reads_from = 2,
                             .synchronises = true},
                            {.thread = 2,
                             .kind = failed_cas,
                             .location = 0,
                             .read = "0",
                             .order = relaxed,
                             .site = "mailbox.cpp:21/failure",
                             .place = at_line(21),
                             .reads_from = 0,
                             .stale = true},
                        },
                    .locations = {{"data", at_line(3)}, {"flag", at_line(4)}}},
          .replay = "fp1-token"};
}

// Each thread in turn adds to one counter, and the step in the middle is at fault.
failure crowded_counter(int threads, int steps) {
  failure failed{
      .kind = failure_kind::data_race, .message = "a race", .trace = {.locations = {{"count"}}}};
  for (int i = 0; i < steps; ++i) {
    failed.trace.steps.push_back({.thread = 1 + i % threads,
                                  .kind = step_kind::rmw,
                                  .detail = "fetch_add",
                                  .location = 0,
                                  .read = std::to_string(i),
                                  .written = std::to_string(i + 1),
                                  .order = std::memory_order_relaxed,
                                  .place = at_line(7),
                                  .reads_from = i - 1,
                                  .culprit = i == steps / 2});
  }
  return failed;
}

trace_step relaxed_access(int thread, step_kind kind, int location, int line) {
  return {.thread = thread,
          .kind = kind,
          .location = location,
          .read = "1",
          .written = "1",
          .order = std::memory_order_relaxed,
          .place = at_line(line)};
}

// Thread 1's store comes before its load. Thread 3 takes `padding` steps after each of the others'.
failure overtaken_load(int padding = 0) {
  using enum step_kind;
  failure failed{.message = "one load comes first",
                 .place = at_line(30),
                 .trace = {.steps = {{.kind = construct, .location = 0}, {.kind = spawn}},
                           .locations = {{"x"}, {"y"}, {"z"}}}};
  std::vector<trace_step>& steps = failed.trace.steps;
  const auto add = [&](trace_step step, int source = -1) {
    steps.insert(steps.end(), padding, relaxed_access(3, store, 2, 25));
    step.reads_from = source;
    steps.push_back(step);
    return static_cast<int>(steps.size()) - 1;
  };
  const int early = add(relaxed_access(1, store, 1, 11));
  add(relaxed_access(2, load, 1, 20), early);
  const int answer = add(relaxed_access(2, store, 0, 21));
  const int passed = add(relaxed_access(1, load, 0, 10), answer);
  steps[early].overtakes = passed;
  add({.kind = join});
  return failed;
}

TEST(snapshot, of_a_cycle) {
  expect_snapshot("cycle.txt", to_text(overtaken_load()));
  expect_snapshot("cycle.dot", to_dot(overtaken_load()));
  expect_snapshot("cycle.mmd", to_mermaid(overtaken_load()));
}

TEST(counterexample, keeps_its_cycle_among_many_unrelated_steps) {
  EXPECT_THAT(to_text(overtaken_load(99)),
              AllOf(Not(HasSubstr("store z")), HasSubstr("OVERTAKES #4"), HasSubstr("load y: 1"),
                    HasSubstr("store x = 1"), HasSubstr("#3, passed by #1")));
  EXPECT_THAT(to_dot(overtaken_load(99)), AllOf(HasSubstr("s4 -> s1"), Not(HasSubstr("s1 -> s4"))));
}

TEST(counterexample, lists_in_json_what_overtook_what) {
  const std::string text = check_json(check_report({{"m", {.failure = overtaken_load()}}}));
  EXPECT_THAT(text, testing::ContainsRegex(R"("overtakes": .*"thread": 1,.*"write": .*"y".*: 11)"
                                           R"(.*"read": .*"x".*: 10)"));
}

TEST(snapshot, of_each_format) {
  expect_snapshot("mailbox.txt", to_text(stale_mailbox()));
  expect_snapshot("mailbox.dot", to_dot(stale_mailbox()));
  expect_snapshot("mailbox.mmd", to_mermaid(stale_mailbox()));
}

TEST(snapshot, of_a_long_trace_of_many_threads) {
  expect_snapshot("crowd.txt", to_text(crowded_counter(9, 3000)));
  EXPECT_THAT(to_text(crowded_counter(9, 3000), {.every_step = true}),
              AllOf(HasSubstr("700 -> 701"), Not(HasSubstr("left out"))));
}

TEST(snapshot, of_text_that_looks_like_markup) {
  const std::string markup =
      "<b>\"a\"</b> | `b` \\N &lt; #35; %%{x}%% $$c$$ [d] _e_ direction LR é\xff\nend";
  failure failed = stale_mailbox();
  failed.message = markup;
  failed.trace.locations[0].name = markup;
  failed.trace.steps[2].site = markup;
  expect_snapshot("markup.dot", to_dot(failed));
  expect_snapshot("markup.mmd", to_mermaid(failed));
}

TEST(counterexample, has_no_file_or_token_without_places) {
  const failure failed = stale_mailbox();
  const report_options bare{.places = false};
  for (const std::string& form :
       {to_text(failed, bare), to_dot(failed, bare), to_mermaid(failed, bare)}) {
    EXPECT_THAT(form,
                AllOf(HasSubstr("mailbox.send"), Not(HasSubstr(".cpp")), Not(HasSubstr("fp1"))));
  }
}

check_report two_engines(verdict exact) {
  return check_report(
      {{"m",
        {.verdict = exact, .ok = exact == verdict::exhausted, .outcomes = {{"a", 1}, {"b", 1}}}},
       {"m",
        {.engine = engine::relacy,
         .verdict = verdict::exhausted,
         .ok = true,
         .outcomes = {{"a", 1}, {"c", 1}},
         .notes = {"an order was raised"}}}});
}

TEST(agreement, reports_an_outcome_that_only_relacy_saw) {
  const check_report report = two_engines(verdict::exhausted);
  EXPECT_EQ(report.overall(), standing::inconclusive);
  ASSERT_EQ(report.disagreements.size(), 1U);
  EXPECT_THAT(report.disagreements[0].outcomes, testing::ElementsAre("c"));
  EXPECT_THAT(
      check_findings(report, {}, false),
      AllOf(HasSubstr("the outcome \"c\""), HasSubstr("Relacy's known errors"),
            HasSubstr("note: m (relacy): an order was raised"), HasSubstr("INCONCLUSIVE: m")));
  EXPECT_THAT(check_json(report), HasSubstr("only Relacy saw"));
}

TEST(agreement, needs_an_exhausted_search_to_compare_with) {
  EXPECT_THAT(two_engines(verdict::incomplete).disagreements, testing::IsEmpty());
}

void racing_writes() {
  cell<int> shared{0};
  parallel([&] { shared.set(1); }, [&] { shared.set(2); });
}

TEST(holds, succeeds_only_if_the_search_showed_something) {
  EXPECT_TRUE(holds([] {}));
  EXPECT_TRUE(holds(racing_writes, {.expect = "data-race"}));
  EXPECT_FALSE(holds([] {}, {.expect = "data-race"}));
  EXPECT_FALSE(holds([] {}, {.must_reach = {"nowhere"}}));
  EXPECT_FALSE(holds([] {}, {.engines = "relacy"}));
  EXPECT_FALSE(holds(result{.verdict = verdict::incomplete}));
}

TEST(holds, prints_the_trace) {
  const testing::AssertionResult raced = holds(racing_writes);
  EXPECT_FALSE(raced);
  EXPECT_THAT(raced.message(), AllOf(HasSubstr("data-race"), HasSubstr("write shared = 2"),
                                     HasSubstr("report_test.cpp:")));
}

TEST(holds, names_the_memory_model) {
  EXPECT_THAT(holds([] {}).message(), HasSubstr("memory model: rc11-lb\n"));
  EXPECT_THAT(holds([] {}, {.memory_model = "rc11"}).message(), HasSubstr("memory model: rc11\n"));
}

}  // namespace
}  // namespace fencepost::detail
