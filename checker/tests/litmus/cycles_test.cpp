// cycles/tests.txt holds generated litmus tests, with a blank line between them, and
// cycles/expected.json the answers of herd7 7.58 under rc11-lb.
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "litmus/answer.hpp"
#include "litmus/report.hpp"
#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

std::ifstream open_cycles(const char* name) {
  return std::ifstream(std::filesystem::path(FENCEPOST_CYCLES_LITMUS) / name);
}

std::vector<std::string> cycles_texts() {
  std::vector<std::string> texts(1);
  std::ifstream file = open_cycles("tests.txt");
  for (std::string line; std::getline(file, line);) {
    if (line.empty()) {
      texts.emplace_back();
    } else {
      texts.back() += line + '\n';
    }
  }
  return texts;
}

void expect_answer_with_cycles(const test& asked, const nlohmann::json& expected) {
  SCOPED_TRACE(asked.name);
  const answer found = run(asked, asked.name, {.memory_model = memory_model::rc11_lb});
  const bool races = expected.at("race");
  ASSERT_EQ(found.ending, races ? ending::data_race : ending::exhausted) << found.reason;
  if (races) return;
  const std::vector<std::string> states = state_lines(asked, found);
  EXPECT_EQ(std::set(states.begin(), states.end()),
            expected.at("states").get<std::set<std::string>>());
  EXPECT_EQ(found.observation(), expected.at("observation").get<std::string>());
  const std::uint64_t executions = expected.at("executions");
  EXPECT_EQ(found.satisfying + found.refuting, executions);

  const answer acyclic = run(asked, asked.name, {.memory_model = memory_model::rc11});
  EXPECT_EQ(acyclic.satisfying + acyclic.refuting,
            executions - expected.at("cyclic").get<std::uint64_t>());
}

TEST(cycles_litmus, matches_herd7) {
  const auto answers = nlohmann::json::parse(open_cycles("expected.json"));
  const std::vector<std::string> texts = cycles_texts();
  ASSERT_EQ(texts.size(), 620U);
  ASSERT_EQ(answers.size(), texts.size());
  for (const std::string& text : texts) {
    const test asked = parse(text);
    expect_answer_with_cycles(asked, answers.at(asked.name));
  }
}

}  // namespace
}  // namespace fencepost::litmus
