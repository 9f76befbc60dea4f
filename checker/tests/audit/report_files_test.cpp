// The files of --sarif and --junit: nothing is lost, and GitHub can show each result.
#include <fcntl.h>
#include <sys/resource.h>

#include <set>

#include <nlohmann/json.hpp>

#include "report/finding.hpp"
#include "support.hpp"

namespace audit_test {
namespace {

using fencepost::source_place;
using fencepost::detail::finding;
using fencepost::detail::severity;
using nlohmann::json;

using report_files = in_scratch_directory;

void expect_refusal(const finished& run, const std::string& cause) {
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(run.err, HasSubstr(cause));
}

TEST_F(report_files, are_never_one_file) {
  fs::create_symlink("x", path("link"));
  fs::create_directory_symlink(".", path("here"));
  for (const char* other : {"x", "./x", "link", "here/x"}) {
    expect_refusal(known({"check", "--sarif", path("x"), "--junit", path(other)}), "other report");
    EXPECT_FALSE(fs::exists(path("x")));
  }
  write_whole(path("x"), "good");
  fs::create_hard_link(path("x"), path("twin"));
  expect_refusal(known({"audit", "--junit", path("twin"), "--sarif", path("x")}), "other report");
  expect_refusal(known({"merge", path("x"), "--sarif", path("link")}), "overwrite the input");
  const cli_test::descriptor out(open(path("x").c_str(), O_WRONLY | O_APPEND));
  const arguments words{"check", "--json", "--sarif", path("x")};
  EXPECT_EQ(cli_test::wait_for(cli_test::start(words, out.get(), 2, AUDIT_KNOWN_ANSWERS)), 2);
  EXPECT_EQ(read_whole(path("x")), "good");
  EXPECT_EQ(known({"check", "dekker.*", "--sarif", "/dev/null", "--junit", "/dev/null"}).status, 0);
}

TEST_F(report_files, are_tried_before_searching) {
  write_whole(path("file"), "");
  fs::create_symlink("absent/x", path("dangling"));
  fs::create_symlink("loop", path("loop"));
  for (const std::string& bad : {path("file/x"), path("dangling"), path("loop"), path(""),
                                 path(std::string(300, 'x')), std::string(AUDIT_KNOWN_ANSWERS)}) {
    expect_refusal(known({"check", "--sarif", bad}), "cannot write");
  }
}

TEST_F(report_files, outlast_a_failed_write) {
  write_whole(path("s"), "good");
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{100, limit.rlim_max};
  const cli_test::descriptor nowhere(open("/dev/null", O_WRONLY));
  setrlimit(RLIMIT_FSIZE, &small);
  const pid_t child = cli_test::start({"check", "dekker.*", "--sarif", path("s")}, nowhere.get(),
                                      nowhere.get(), AUDIT_KNOWN_ANSWERS);
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_EQ(cli_test::wait_for(child), 2);
  EXPECT_THAT(files_in(path("")), testing::ElementsAre(testing::Pair("s", "good")));

  EXPECT_EQ(known({"check", "dekker.*", "--sarif", "/dev/full", "--junit", path("j")}).status, 2);
  EXPECT_THAT(read_whole(path("j")), HasSubstr("</testsuites>"));
}

TEST_F(report_files, keep_their_links_and_permissions) {
  write_whole(path("s"), "old");
  write_whole(path("j"), std::string(100'000, '?'));
  fs::permissions(path("s"), fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("s", path("link"));
  fs::create_hard_link(path("j"), path("twin"));
  known({"check", "dekker.*", "--sarif", path("link"), "--junit", path("twin")});
  EXPECT_TRUE(json::accept(read_whole(path("s"))));
  EXPECT_EQ(fs::status(path("s")).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(read_whole(path("j")), testing::EndsWith("</testsuites>\n"));
}

class code_scanning : public in_scratch_directory {
 protected:
  json run_with(const std::vector<finding>& findings) const {
    return json::parse(to_sarif(findings, fs::canonical(path(""))))["runs"][0];
  }

  static finding race_at(const source_place& place, const source_place& model = {}) {
    return {.name = "m",
            .severity = severity::violation,
            .rule = "data-race",
            .place = place,
            .model_place = model};
  }

  std::string where(const finding& found) const {
    const json at = run_with({found})["results"][0]["locations"].at(0)["physicalLocation"];
    return at["artifactLocation"]["uri"].get<std::string>() + ':' +
           at["region"]["startLine"].dump();
  }
};

TEST_F(code_scanning, gets_a_line_of_the_repository) {
  const source_place model{path("a b#1.cpp"), 7};
  EXPECT_EQ(where(race_at({"<library>", 1}, model)), "a%20b%231.cpp:7");
  EXPECT_EQ(where(race_at({"/usr/include/vector", 9}, model)), "a%20b%231.cpp:7");
  EXPECT_EQ(where(race_at({"/usr/include/vector", 9})), "file:///usr/include/vector:9");
  EXPECT_EQ(where(race_at({"c:d.cpp", 0})), "c%3Ad.cpp:1");
  EXPECT_THAT(where(race_at({})), testing::EndsWith("/audit_tests:1"));
  write_whole(path("real.cpp"), "");
  fs::create_symlink("real.cpp", path("link.cpp"));
  EXPECT_EQ(where(race_at({path("link.cpp"), 2})), "real.cpp:2");
}

TEST_F(code_scanning, follows_a_line_that_moves) {
  write_whole(path("a.cpp"), "x = 1;\n  x = 1; \r\n");
  const auto results_at = [&](int line) {
    finding site = race_at({"a.cpp", line});
    site.name = "a.cpp:" + std::to_string(line);
    return run_with({site, site})["results"];
  };
  const json::json_pointer key("/partialFingerprints/primaryLocationLineHash");
  EXPECT_EQ(results_at(1)[0].at(key), results_at(2)[0].at(key));
  EXPECT_NE(results_at(1)[0].at(key), results_at(1)[1].at(key));
  EXPECT_EQ(results_at(2)[0]["locations"][0]["physicalLocation"]["region"]["endColumn"], 10);
}

TEST_F(code_scanning, gets_a_description_of_each_rule) {
  awkward({"audit", "loose.mailbox", "unfinished.*", "--sarif", path("s")});
  const json rules = json::parse(read_whole(path("s")))["runs"][0]["tool"]["driver"]["rules"];
  std::set<json> summaries;
  for (const json& rule : rules) {
    summaries.insert(rule.at("shortDescription").at("text"));
    EXPECT_NE(rule.at("fullDescription").at("text"), "");
    EXPECT_NE(rule.at("help").at("text"), "");
  }
  EXPECT_EQ(summaries.size(), 3);
}

}  // namespace
}  // namespace audit_test
