// The modelled system with the commands that run a search again, or in parts.
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "support.hpp"

namespace instrumented_test {
namespace {

TEST(modelled_system, replays_every_counterexample) {
  int replayed = 0;
  for (const json& entry : checked("*", SYSTEM_FIXTURE)) {
    if (entry.at("failure").is_null()) continue;
    const finished again = run({"replay", entry.at("failure").at("replay")}, SYSTEM_FIXTURE);
    EXPECT_THAT(again.out, HasSubstr(entry.at("failure").at("kind").get<std::string>()))
        << entry.at("name");
    EXPECT_EQ(again.status, 1) << entry.at("name");
    ++replayed;
  }
  EXPECT_GT(replayed, 100);
}

// Each of these finds out something about its program, and starts again.
TEST(modelled_system, counts_the_same_alone_in_a_team_and_in_shards) {
  const auto counts = [](const finished& result) {
    json found;
    const json report = json::parse(result.out);
    for (const json& entry : report.at("models")) {
      const bool holds = entry.at("verdict") == "exhausted";
      found[entry.at("name").get<std::string>()] = {entry.at("verdict"),
                                                    holds ? entry.at("executions") : json()};
    }
    return found;
  };
  const auto check = [](const arguments& more) {
    arguments all{"check", "mixed_size.*", "membarrier.*", "heap.*", "--engine", "rc11", "--json"};
    all.insert(all.end(), more.begin(), more.end());
    return run(all, SYSTEM_FIXTURE);
  };
  const json alone = counts(check({"--jobs", "1"}));
  ASSERT_GT(alone.size(), 10U);
  EXPECT_EQ(counts(check({"--jobs", "3"})), alone);
  arguments merge{"merge", "--json"};
  for (const std::string index : {"1", "2"}) {
    merge.push_back(testing::TempDir() + "system_shard_" + std::to_string(getpid()) + index +
                    ".json");
    std::ofstream(merge.back()) << check({"--shard", index + "/2"}).out;
  }
  EXPECT_EQ(counts(run(merge, SYSTEM_FIXTURE)), alone);
  std::filesystem::remove(merge[2]);
  std::filesystem::remove(merge[3]);
}

}  // namespace
}  // namespace instrumented_test
