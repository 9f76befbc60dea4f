// `check` and `replay`, through their JSON.
#include <map>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "program.hpp"
#include "report/token.hpp"

namespace cli_test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

struct checked {
  int status;
  json report;
};

checked check_as_json(arguments words) {
  words.insert(words.begin(), {"check", "--json"});
  const finished done = run(words);
  EXPECT_EQ(done.err, "");
  return {done.status, json::parse(done.out)};
}

std::string token_of(const std::string& model, const std::string& engine) {
  return check_as_json({model, "--engine", engine}).report["models"][0]["failure"]["replay"];
}

// The kind of failure or else the verdict, then the message.
std::string named_result(const json& entry) {
  const json& failure = entry["failure"];
  return failure.is_null() ? entry.value("verdict", "") + ": " + entry.value("message", "")
                           : failure.value("kind", "") + ": " + failure.value("message", "");
}

TEST(check, gives_each_hostile_model_its_own_result_in_one_run) {
  const std::map<std::string, std::pair<std::string, std::string>> expected{
      {"crash.abort", {"crash", "abort() was called"}},
      {"crash.assertion", {"crash", "\"the object exists\""}},
      {"crash.exit", {"crash", ": exit(0) was called"}},
      {"crash.in_library", {"crash", " at hostile.cpp:"}},
      {"crash.null_call", {"crash", "SIGSEGV"}},
      {"crash.posix_exit", {"crash", ": _exit(0) was called"}},
      {"crash.quick_exit", {"crash", "quick_exit(0) was called"}},
      {"crash.segfault", {"crash", " at hostile.cpp:"}},
      {"crash.stack_overflow", {"crash", "stack overflow"}},
      {"crash.terminate", {"crash", "std::terminate"}},
      {"endless.loop", {"incomplete", "never reached the checker"}},
      {"endless.search", {"incomplete", "time limit"}},
      {"good.mailbox", {"exhausted", ""}},
      {"hostile.double_free", {"use-after-destroy", "double free"}},
      {"hostile.exception", {"exception", "out of cheese"}},
      {"hostile.killed", {"crash", "signal 9"}},
      {"hostile.leak", {"leak", ""}},
      {"hostile.lock_never_released", {"livelock", ""}},
      {"hostile.lost_wake_up", {"deadlock", ""}},
      {"hostile.nondeterministic", {"misuse", "deterministic"}},
      {"hostile.raw_spin", {"incomplete", "spin_until"}},
      {"hostile.real_thread", {"misuse", "real thread"}},
      {"hostile.slot_reused", {"data-race", ""}},
      {"hostile.store_acquire", {"misuse", "acquire"}},
      {"hostile.too_many_threads", {"misuse", "33 threads"}},
      {"hostile.unreached", {"vacuous", "the moon"}},
  };
  const auto [status, report] = check_as_json(
      {"crash.*", "endless.*", "hostile.*", "good.mailbox", "--time-limit", "2", "--jobs", "4"});
  EXPECT_EQ(status, 1);
  ASSERT_EQ(report["models"].size(), 2 * expected.size());
  for (const json& entry : report["models"]) {
    SCOPED_TRACE(entry.dump());
    const auto& [name, words] = expected.at(entry["name"]);
    EXPECT_THAT(named_result(entry), AllOf(StartsWith(name + ": "), HasSubstr(words)));
    EXPECT_EQ(entry["ok"], name == "exhausted");
  }
}

TEST(check, refuses_no_ordinary_model_and_drops_what_one_prints) {
  const auto [status, report] = check_as_json({"ordinary.*"});
  EXPECT_EQ(status, 0);
  ASSERT_EQ(report["models"].size(), 8U);
  for (const json& entry : report["models"]) EXPECT_EQ(entry["verdict"], "exhausted") << entry;
}

TEST(check, prints_the_promised_json) {
  json report = check_as_json({"good.mailbox", "--engine", "rc11"}).report;
  EXPECT_EQ(report["format"], 1);
  ASSERT_EQ(report["models"].size(), 1U);
  const json& entry = report["models"][0];
  const json expected = json::parse(R"({"name": "good.mailbox", "engine": "rc11",
      "verdict": "exhausted", "ok": true, "memory": "cells", "executions": 2,
      "outcomes": {"empty": 1, "got 7": 1}, "load_buffering_races": [], "failure": null})");
  for (const auto& item : expected.items()) EXPECT_EQ(entry.at(item.key()), item.value());
  EXPECT_TRUE(entry.at("seconds").is_number());
}

TEST(check, lists_load_buffering_races_under_rc11) {
  const auto [status, report] = check_as_json({"good.load_buffering", "--memory-model", "rc11"});
  EXPECT_EQ(status, 0);
  EXPECT_THAT(report["models"][0]["load_buffering_races"].dump(),
              HasSubstr(R"({"read":"lb.read_x","write":"lb.write_x"})"));
}

TEST(check, keeps_json_valid_whatever_bytes_a_model_uses) {
  const json models = check_as_json({"*.odd_*", "--engine", "relacy"}).report["models"];
  EXPECT_THAT(named_result(models[0]), HasSubstr("\uFFFD \"quoted\" \x1b[2J"));
  EXPECT_EQ(models[1]["outcomes"], (json{{"\uFFFD", 2}, {"<\"é\">\n\x1b[2J", 1}}));
}

TEST(check, gives_the_same_report_for_any_number_of_jobs) {
  const auto with_jobs = [](const char* jobs) {
    json report = check_as_json({"good.*", "bad.*", "--jobs", jobs}).report;
    for (json& entry : report["models"]) entry.erase("seconds");
    return report;
  };
  EXPECT_EQ(with_jobs("1"), with_jobs("5"));
}

TEST(check, is_inconclusive_about_a_failure_that_only_relacy_saw) {
  const auto [status, report] = check_as_json({"disputed.failure"});
  EXPECT_EQ(status, 3);
  ASSERT_EQ(report["disagreements"].size(), 1U);
  EXPECT_EQ(report["disagreements"][0]["name"], "disputed.failure");
  EXPECT_EQ(report["disagreements"][0]["failure"], "misuse");
  EXPECT_THAT(run({"check", "disputed.failure"}).out, HasSubstr("the engines disagree"));
  EXPECT_EQ(run({"check", "disputed.failure", "bad.mailbox"}).status, 1);
}

TEST(replay, reproduces_failures_and_crashes) {
  const json models =
      check_as_json({"crash.assertion", "crash.posix_exit", "crash.s*", "bad.stale_read",
                     "good.expected_race", "hostile.lost_wake_up"})
          .report["models"];
  for (const json& entry : models) {
    SCOPED_TRACE(entry.dump());
    const std::string token = entry["failure"]["replay"];
    const std::string message = entry["failure"]["message"];
    const finished replayed = run({"replay", token});
    EXPECT_EQ(replayed.status, 1);
    EXPECT_THAT(replayed.out, AllOf(HasSubstr(message.substr(0, message.find('\n'))),
                                    HasSubstr("thread 2"), HasSubstr("replay " + token)));
  }
}

TEST(replay, prints_each_format_and_sends_a_models_output_to_standard_error) {
  const std::string token = token_of("bad.prints", "rc11");
  for (const auto& [format, opening] :
       {std::pair{"text", "--- bad.prints"}, {"dot", "digraph"}, {"mermaid", "flowchart"}}) {
    const finished replayed = run({"replay", token, "--format", format});
    EXPECT_EQ(replayed.status, 1);
    EXPECT_THAT(replayed.out, AllOf(StartsWith(opening), Not(HasSubstr("chatter"))));
    EXPECT_THAT(replayed.err, StartsWith("chatter\n"));
  }
}

TEST(replay, refuses_a_stale_token) {
  for (const char* engine : {"rc11", "relacy"}) {
    auto request = fencepost::detail::decode_token(token_of("bad.mailbox", engine));
    // Models that are gone, mended, and rewritten.
    for (const char* model : {"bad.gone", "good.mailbox", "ordinary.prints"}) {
      request.model = model;
      const finished replayed = run({"replay", fencepost::detail::encode_token(request)});
      EXPECT_EQ(replayed.status, 2) << engine << ' ' << model;
      EXPECT_THAT(replayed.err, AllOf(HasSubstr("token is stale"), HasSubstr(model)));
      EXPECT_EQ(replayed.out, "");
    }
  }
}

TEST(replay, applies_the_overrides_in_its_token) {
  auto request = fencepost::detail::decode_token(token_of("bad.mailbox", "relacy"));
  request.model = "good.mailbox";
  request.overrides[{"mailbox.receive", fencepost::access_kind::load, std::memory_order_acquire}] =
      std::memory_order_relaxed;
  const finished replayed = run({"replay", fencepost::detail::encode_token(request)});
  EXPECT_EQ(replayed.status, 1);
  EXPECT_THAT(replayed.out, HasSubstr("load ready: true (relaxed)"));
}

}  // namespace
}  // namespace cli_test
