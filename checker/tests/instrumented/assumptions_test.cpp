// --assume-x86 and --tolerate-races-in, from the command line to the ledger.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "support.hpp"

namespace instrumented_test {
namespace {

json checked_with(arguments given) {
  given.insert(given.begin(), {"check", "--engine", "rc11", "--json"});
  return json::parse(run(given).out).at("models").at(0);
}

std::string message_of(const json& entry) {
  return (entry.at("failure").is_null() ? entry : entry.at("failure")).at("message");
}

std::string scratch(const std::string& name) {
  return testing::TempDir() + "assumptions_" + std::to_string(getpid()) + name;
}

TEST(assumptions, a_verdict_without_them_names_the_option) {
  for (const char* model : {"undeclared.volatile_flag", "unseen.locked_assembly",
                            "unseen.fence_in_assembly", "unseen.shared_library"}) {
    EXPECT_THAT(message_of(checked_with({model})), HasSubstr("--assume-x86")) << model;
  }
  EXPECT_THAT(message_of(checked_with({"undeclared.racy_read"})),
              HasSubstr("--tolerate-races-in 'gauges::gauge::glance'"));
}

TEST(assumptions, a_result_states_them) {
  EXPECT_EQ(checked_with({"undeclared.volatile_flag"}).at("assumptions"), json::array());
  const arguments given{"--tolerate-races-in", "a::b", "undeclared.volatile_flag", "--assume-x86",
                        "--tolerate-races-in", "c"};
  const json entry = checked_with(given);
  EXPECT_EQ(entry.at("verdict"), "exhausted");
  EXPECT_EQ(entry.at("assumptions"),
            json({"assume-x86", "tolerate-races-in a::b", "tolerate-races-in c"}));
  EXPECT_THAT(run({"check", "undeclared.volatile_flag", "--assume-x86"}).out,
              HasSubstr("Assumed: --assume-x86."));
}

TEST(assumptions, a_token_replays_with_them) {
  const json entry =
      checked_with({"undeclared.racy_read", "--tolerate-races-in", "gauges::gauge::glance"});
  const finished again = run({"replay", entry.at("failure").at("replay")});
  EXPECT_EQ(again.status, 1);
  EXPECT_THAT(again.out, HasSubstr("the level is stale"));
  EXPECT_THAT(again.out, HasSubstr("Assumed: --tolerate-races-in gauges::gauge::glance."));
}

TEST(assumptions, a_name_with_arguments_is_refused) {
  for (const char* name : {"", "queue<int>::pop", "pop()"}) {
    const finished result = run({"check", "--tolerate-races-in", name});
    EXPECT_EQ(result.status, 2) << name;
    EXPECT_THAT(result.err, HasSubstr("--tolerate-races-in")) << name;
  }
}

TEST(assumptions, shards_must_agree_on_them) {
  const arguments files{scratch("1.json"), scratch("2.json")};
  std::ofstream(files[0]) << run({"check", "memory.unseen*", "--json", "--shard", "1/2"}).out;
  std::ofstream(files[1])
      << run({"check", "memory.unseen*", "--json", "--shard", "2/2", "--assume-x86"}).out;
  const finished merged = run({"merge", files[0], files[1]});
  EXPECT_EQ(merged.status, 2);
  EXPECT_THAT(merged.err, HasSubstr("different assumptions"));
  for (const std::string& each : files) std::filesystem::remove(each);
}

TEST(assumptions, a_ledger_states_them_and_audits_no_instruction) {
  const std::string folder = scratch("ledger");
  ASSERT_EQ(run({"prove", "memory.unseen*", "--assume-x86", "--out", folder}).status, 0);
  const json record = json::parse(std::ifstream(folder + "/ledger.json"));
  EXPECT_EQ(record.at("models").at(0).at("assumptions"), json({"assume-x86"}));
  EXPECT_EQ(record.at("sites"), json::array());
  for (const char* page : {"/README.md", "/memory.md"}) {
    std::ostringstream text;
    text << std::ifstream(folder + page).rdbuf();
    EXPECT_THAT(text.str(), HasSubstr("`--assume-x86`")) << page;
  }
  EXPECT_EQ(run({"prove", "memory.unseen*", "--assume-x86", "--check", folder}).status, 0);
  EXPECT_EQ(run({"prove", "memory.unseen*", "--check", folder}).status, 1);
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace instrumented_test
