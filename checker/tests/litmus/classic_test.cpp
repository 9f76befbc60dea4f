// classic/expected.json holds the answers of herd7 7.58; docs/litmus.md describes its model.
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "litmus/answer.hpp"
#include "litmus/report.hpp"
#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

std::string read_classic(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream(std::filesystem::path(FENCEPOST_CLASSIC_LITMUS) / name).rdbuf();
  return text.str();
}

void expect_answer(const std::string& name, const nlohmann::json& expected) {
  SCOPED_TRACE(name);
  const test asked = parse(read_classic(name));
  const answer found = run(asked, name);
  const bool races = expected.at("race");
  ASSERT_EQ(found.ending, races ? ending::data_race : ending::exhausted) << found.reason;
  if (races) return;
  const std::vector<std::string> states = state_lines(asked, found);
  EXPECT_EQ(std::set(states.begin(), states.end()),
            expected.at("states").get<std::set<std::string>>());
  EXPECT_EQ(found.observation(), expected.at("observation").get<std::string>());
  EXPECT_EQ(found.satisfying + found.refuting, expected.at("executions").get<std::uint64_t>());
  EXPECT_EQ(found.load_buffering_race, expected.at("load_buffering_race").get<bool>());
}

TEST(classic_litmus, matches_herd7) {
  const auto answers = nlohmann::json::parse(read_classic("expected.json"));
  ASSERT_EQ(answers.size(), 299U);
  for (const auto& entry : answers.items()) expect_answer(entry.key(), entry.value());
}

}  // namespace
}  // namespace fencepost::litmus
