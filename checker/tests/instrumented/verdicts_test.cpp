#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

#include "support.hpp"

namespace instrumented_test {
namespace {

const std::map<std::string, json>& results() {
  static const std::map<std::string, json> by_name = [] {
    std::map<std::string, json> all;
    for (const json& entry : checked("*")) all[entry.at("name")] = entry;
    return all;
  }();
  return by_name;
}

bool is_right(const std::string& name, const json& entry) {
  const std::string verdict = entry.at("verdict");
  if (name.starts_with("incomplete.")) return verdict == "incomplete";
  if (name.starts_with("unseen.")) return verdict == "incomplete" || verdict == "failed";
  return entry.at("ok") && (verdict == "exhausted" || verdict == "failed");
}

TEST(instrumented, gives_each_fixture_its_verdict) {
  ASSERT_GT(results().size(), 80U);
  for (const auto& [name, entry] : results()) {
    EXPECT_TRUE(is_right(name, entry)) << entry.dump(2);
    EXPECT_EQ(entry.at("memory"), "all") << name;
  }
}

TEST(instrumented, names_each_marked_line) {
  const std::string mark = "// named by ";
  int marks = 0;
  for (const auto& file : std::filesystem::directory_iterator(INSTRUMENTED_FIXTURES)) {
    std::ifstream source(file.path());
    int number = 0;
    for (std::string line; std::getline(source, line);) {
      ++number;
      const std::size_t at = line.find(mark);
      if (at == std::string::npos) continue;
      ++marks;
      const json& entry = results().at(line.substr(at + mark.size()));
      const json& told = entry.at("failure").is_null() ? entry : entry.at("failure");
      EXPECT_THAT(told.at("message").get<std::string>(),
                  HasSubstr(file.path().filename().string() + ':' + std::to_string(number)));
    }
  }
  EXPECT_GE(marks, 9);
}

TEST(instrumented, agrees_with_the_seam_on_generated_programs) {
  const bool all = std::getenv("FENCEPOST_CASES") != nullptr;
  const char* const filter = all ? "generated.*" : "generated.*0";
  const json seam = checked(filter, GENERATED_SEAM);
  const json hooks = checked(filter, GENERATED_INSTRUMENTED);
  ASSERT_EQ(seam.size(), all ? 4000U : 400U);
  ASSERT_EQ(hooks.size(), seam.size());
  const auto outcomes = [](const json& entry) {
    std::vector<std::string> texts;
    for (const auto& each : entry.at("outcomes").items()) texts.push_back(each.key());
    return texts;
  };
  std::map<std::string, int> verdicts;
  for (std::size_t i = 0; i < seam.size(); ++i) {
    const std::string verdict = seam[i].at("verdict");
    ++verdicts[verdict];
    EXPECT_EQ(hooks[i].at("verdict"), verdict) << seam[i] << '\n' << hooks[i];
    // A search stops at its first failure, and so has only some of the outcomes.
    if (verdict != "failed") {
      EXPECT_EQ(outcomes(hooks[i]), outcomes(seam[i])) << seam[i].at("name");
    }
  }
  EXPECT_GT(verdicts["exhausted"], 100);
  EXPECT_GT(verdicts["failed"], 10);
}

}  // namespace
}  // namespace instrumented_test
