// The process layer and replay tokens.
#include "process/batch.hpp"

#include <poll.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include <gmock/gmock.h>

#include "process/transport.hpp"
#include "report/token.hpp"

namespace fencepost::detail {
namespace {

using testing::HasSubstr;

void hand_over() {
  atomic<bool> ready{false};
  cell<int> payload{0};
  parallel(
      [&] {
        payload.set(7);
        ready.store(true, order<"batch.send", std::memory_order_release>);
      },
      [&] {
        if (ready.load(order<"batch.receive", std::memory_order_acquire>))
          observe(std::to_string(payload.get()));
      });
}

result search_in_batch(const model& searched, const search_options& search,
                       const batch_options& options = {}) {
  const search_job job{&searched, search};
  return run_batch({&job, 1}, options).at(0);
}

const site_key receiving_site{"batch.receive", access_kind::load, std::memory_order_acquire};

TEST(batch, carries_the_survey) {
  const result direct = explore(hand_over, {}, {.survey = true});
  const result carried = search_in_batch({"m", hand_over, {}}, {.survey = true});
  EXPECT_EQ(carried.outcomes, direct.outcomes);
  EXPECT_EQ(carried.sites.at(receiving_site).executions, 2U);
  EXPECT_EQ(carried.synchronisations.size(), 1U);
  EXPECT_EQ(carried.synchronisations, direct.synchronisations);
  EXPECT_EQ(carried.threads, 2);
}

TEST(batch, carries_a_failure_and_puts_its_overrides_in_the_token) {
  const search_options weakened{.overrides = {{receiving_site, std::memory_order_relaxed}}};
  const failure direct = explore(hand_over, {}, weakened).failure.value();
  const failure carried = search_in_batch({"m", hand_over, {}}, weakened).failure.value();
  EXPECT_EQ(carried.trace, direct.trace);
  EXPECT_EQ(carried.message, direct.message);
  EXPECT_EQ(decode_token(carried.replay),
            (replay_request{engine::rc11, "m", weakened.overrides, direct.schedule}));
}

TEST(batch, carries_a_result_larger_than_a_pipe) {
  const model wordy{"m", [] { observe(std::string(1 << 20, 'x')); }, {}};
  EXPECT_EQ(search_in_batch(wordy, {}).outcomes.count(std::string(1 << 20, 'x')), 1U);
}

TEST(batch, takes_no_part_of_a_result_for_the_whole) {
  const std::string bytes = pack(explore(hand_over));
  EXPECT_TRUE(unpack(bytes));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(unpack(bytes.substr(0, size)));
}

TEST(batch, reports_in_order_although_the_first_search_ends_last) {
  const model stuck{"stuck", [] { pause(); }, {}};
  const model quick{"quick", hand_over, {}};
  const std::vector<search_job> jobs{{&stuck}, {&quick}, {&quick}};
  std::vector<std::size_t> reported;
  const std::vector<result> results = run_batch(
      jobs, {.jobs = 3, .stall_seconds = 1, .on_result = [&](std::size_t index, const result&) {
               reported.push_back(index);
             }});
  EXPECT_THAT(reported, testing::ElementsAre(0, 1, 2));
  EXPECT_EQ(results[0].verdict, verdict::incomplete);
  EXPECT_THAT(results[0].message, testing::StartsWith("a thread never reached the checker"));
  EXPECT_EQ(results[2].verdict, verdict::exhausted);
}

TEST(batch, kills_a_search_that_ignores_signals) {
  const model deaf{"deaf",
                   [] {
                     sigset_t all{};
                     sigfillset(&all);
                     sigprocmask(SIG_BLOCK, &all, nullptr);
                     pause();
                   },
                   {}};
  const result found = search_in_batch(deaf, {.time_limit = 0.01});
  EXPECT_EQ(found.verdict, verdict::incomplete);
  EXPECT_THAT(found.message, HasSubstr("time limit"));
}

// It fails at once. `meanwhile` runs only when the failure is run again for its report.
model failing_with_report(void (*meanwhile)()) {
  return {"m",
          [meanwhile] {
            static bool has_failed = false;
            if (std::exchange(has_failed, true)) meanwhile();
            check(false);
          },
          {}};
}

TEST(batch, lets_a_report_outlast_the_time_limit) {
  const model slow = failing_with_report([] { poll(nullptr, 0, 1500); });
  const failure failed = search_in_batch(slow, {.time_limit = 0.5}).failure.value();
  EXPECT_EQ(failed.kind, failure_kind::check);
  EXPECT_NE(failed.replay, "");
}

TEST(batch, keeps_a_failure_whose_report_is_lost) {
  const result found = search_in_batch(failing_with_report([] { std::raise(SIGKILL); }), {});
  EXPECT_EQ(found.verdict, verdict::failed);
  EXPECT_EQ(found.failure.value().kind, failure_kind::check);
}

TEST(batch, does_not_take_being_killed_for_an_expected_crash) {
  const model_options expecting{.expect = "crash"};
  EXPECT_TRUE(search_in_batch({"m", [] { std::raise(SIGABRT); }, expecting}, {}).ok);
  EXPECT_FALSE(search_in_batch({"m", [] { std::raise(SIGKILL); }, expecting}, {}).ok);
}

// Written from the description in docs/command-line.md. It must stay readable.
constexpr std::string_view stored_token =
    "fp1-BHJjMTEJc3RhY2sucG9wAQlzdGFjay50b3ADcm13B2FjcV9yZWwHcmVsZWFzZQQA-__-dc8861c2";

TEST(token, version_1_keeps_its_meaning) {
  const replay_request meaning{
      engine::rc11,
      "stack.pop",
      {{{"stack.top", access_kind::rmw, std::memory_order_acq_rel}, std::memory_order_release}},
      std::string("\0\xfb\xff\xfe", 4)};
  EXPECT_EQ(decode_token(stored_token), meaning);
  EXPECT_EQ(encode_token(meaning), stored_token);
}

TEST(token, is_one_safe_word_for_any_name_and_length) {
  for (std::size_t size = 0; size < 200; size += 13) {
    const replay_request request{engine::relacy, "a b'$(c)\n\xff", {}, std::string(size, '\xff')};
    EXPECT_THAT(encode_token(request), testing::MatchesRegex("[A-Za-z0-9_-]+"));
    EXPECT_EQ(decode_token(encode_token(request)), request);
  }
}

TEST(token, is_refused_if_cut_or_changed_anywhere) {
  for (std::size_t i = 0; i < stored_token.size(); ++i) {
    std::string changed(stored_token);
    changed[i] ^= 1;
    EXPECT_THROW(decode_token(changed), bad_token) << changed;
    EXPECT_THROW(decode_token(stored_token.substr(0, i)), bad_token) << i;
  }
}

}  // namespace
}  // namespace fencepost::detail
