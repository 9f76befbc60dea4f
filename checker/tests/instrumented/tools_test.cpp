// replay, audit, repair and the ledger, on sites that are named by file and line.
#include <filesystem>
#include <fstream>
#include <set>

#include "support.hpp"

namespace instrumented_test {
namespace {

TEST(instrumented, replays_a_trace_that_names_functions) {
  const json failure = checked("treiber.relaxed_pop").at(0).at("failure");
  const finished replayed = run({"replay", failure.at("replay")});
  EXPECT_EQ(replayed.status, 1);
  for (const char* part : {"data-race", "treiber.cpp:", "stack::push", "stack::pop"}) {
    EXPECT_THAT(replayed.out, HasSubstr(part));
  }
}

TEST(instrumented, audits_a_library_by_line) {
  const json sites = json::parse(run({"audit", "queues.boost_spsc", "--json"}).out).at("sites");
  std::multiset<std::string> needed;
  for (const json& site : sites) {
    EXPECT_THAT(site.at("name").get<std::string>(), testing::StartsWith("spsc_queue.hpp:"));
    if (site.at("status") == "needed") needed.insert(site.at("order").get<std::string>());
  }
  EXPECT_THAT(needed, testing::ElementsAre("acquire", "acquire", "release", "release"));
}

TEST(instrumented, repairs_a_relaxed_push) {
  const finished repaired = run({"repair", "treiber.relaxed_push", "--json"});
  EXPECT_EQ(repaired.status, 0);
  const json changes = json::parse(repaired.out).at("repair").at("changes");
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_THAT(changes[0].at("file").get<std::string>(), testing::EndsWith("treiber.cpp"));
  EXPECT_EQ(changes[0].at("to"), "release");
}

TEST(instrumented, writes_a_ledger_that_names_its_compiler) {
  const std::string directory = testing::TempDir() + "fencepost-" + std::to_string(getpid());
  EXPECT_EQ(run({"prove", "loops.ticket_lock", "--out", directory, "--jobs", "1"}).status, 0);
  EXPECT_EQ(run({"prove", "loops.ticket_lock", "--check", directory, "--jobs", "3"}).status, 0);
  std::string index;
  std::getline(std::ifstream(directory + "/README.md"), index, '\0');
#ifdef __clang__
  EXPECT_THAT(index, HasSubstr("clang " + std::to_string(__clang_major__)));
#else
  EXPECT_THAT(index, HasSubstr("g++ " __VERSION__));
#endif
  std::filesystem::remove_all(directory);
}

}  // namespace
}  // namespace instrumented_test
