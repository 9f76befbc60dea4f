// Choosing the memory model for `check`, and how results and replays name it.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "program.hpp"

namespace cli_test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

json entries_of_check(arguments words) {
  words.insert(words.begin(), {"check", "--json"});
  return json::parse(run(words).out).at("models");
}

json memory_model_in(const arguments& words) {
  return entries_of_check(words).at(0).at("memory_model");
}

TEST(memory_model, is_the_options_then_the_models_own_then_rc11_lb) {
  EXPECT_EQ(memory_model_in({"cyclic.by_default"}), "rc11-lb");
  EXPECT_EQ(memory_model_in({"cyclic.pinned"}), "rc11");
  EXPECT_EQ(memory_model_in({"cyclic.by_default", "--memory-model", "rc11"}), "rc11");
  EXPECT_EQ(memory_model_in({"cyclic.pinned", "--memory-model", "rc11-lb"}), "rc11-lb");
  EXPECT_EQ(memory_model_in({"cyclic.pinned", "--engine", "relacy"}), nullptr);
}

TEST(memory_model, is_named_even_if_the_search_was_lost) {
  EXPECT_EQ(memory_model_in({"hostile.killed", "--memory-model", "rc11"}), "rc11");
}

TEST(memory_model, must_be_a_known_word_for_every_command) {
  for (const char* command : {"check", "audit", "repair", "explain", "prove", "litmus"}) {
    const finished refused = run({command, "good.mailbox", "--memory-model", "tso"});
    EXPECT_EQ(refused.status, 2) << command;
    EXPECT_THAT(refused.err, HasSubstr("--memory-model takes rc11-lb|rc11, not 'tso'"));
  }
}

TEST(memory_model, is_in_the_summary) {
  EXPECT_THAT(run({"check", "good.mailbox"}).out,
              HasSubstr("\nMemory model: rc11-lb. Memory checked for races: cells.\n"));
  EXPECT_THAT(run({"check", "good.mailbox", "--memory-model", "rc11"}).out,
              HasSubstr("\nMemory model: rc11. Memory checked for races: cells. "
                        "Load-buffering races: none found.\n"));
  EXPECT_THAT(run({"check", "good.mailbox", "cyclic.pinned"}).out,
              HasSubstr("\nMemory model: rc11-lb, but rc11 for cyclic.pinned. "));
}

TEST(memory_model, of_a_replay_is_its_tokens) {
  for (const std::string word : {"rc11", "rc11-lb"}) {
    const json failed = entries_of_check({"bad.mailbox", "--memory-model", word})[0]["failure"];
    EXPECT_THAT(run({"replay", failed["replay"]}).out,
                HasSubstr("\nunder the memory model " + word + '\n'));
  }
}

TEST(cycle, is_searched_and_not_warned_of) {
  const finished done = run({"check", "good.load_buffering", "--engine", "rc11"});
  EXPECT_THAT(done.out, AllOf(ContainsRegex("exhausted +4 "), Not(HasSubstr("-buffering"))));
  EXPECT_EQ(entries_of_check({"good.load_buffering"})[0].at("load_buffering_races"), json::array());
}

TEST(cycle, fails_a_model_only_under_rc11_lb_and_replays) {
  EXPECT_EQ(run({"check", "cyclic.pinned"}).status, 0);
  const json failed =
      entries_of_check({"cyclic.pinned", "--memory-model", "rc11-lb"})[0]["failure"];
  ASSERT_TRUE(failed.is_object());
  EXPECT_EQ(failed.at("overtakes").size(), 1U);
  const finished replayed = run({"replay", failed["replay"]});
  EXPECT_EQ(replayed.status, 1);
  EXPECT_THAT(replayed.out, ContainsRegex("store .* OVERTAKES #.*load .* passed by #"));
}

}  // namespace
}  // namespace cli_test
