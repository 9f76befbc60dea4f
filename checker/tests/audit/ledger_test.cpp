#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <cstring>
#include <future>
#include <set>

#include "ledger/changes.hpp"
#include "ledger/markdown.hpp"
#include "ledger/pages.hpp"
#include "ledger/record.hpp"
#include "support.hpp"

namespace audit_test {
namespace {

namespace ledger = fencepost::ledger;

class prove : public in_scratch_directory {
 protected:
  finished write(const char* edit = "", const std::string& directory = "proofs") const {
    return awkward({"prove", "project*", "--out", path(directory)}, edit);
  }
  finished confirm(const char* edit = "") const {
    return awkward({"prove", "project*", "--check", path("proofs")}, edit);
  }
  void edit_file(const std::string& name, const std::string& old, const std::string& with) const {
    write_whole(path(name), replaced(read_whole(path(name)), old, with));
  }
  std::map<std::string, std::string> files() const { return files_in(path("proofs")); }
};

TEST_F(prove, records_claims_bounds_partners_and_counterexamples) {
  ASSERT_EQ(write().status, 0);
  const std::string page = files().at("project.md");
  for (const char* part : {("| A receiver sees the payload. | 2 threads, 1 spurious failure per "
                            "thread | exhausted under rc11-lb | exhausted |"),
                           "<a id=\"site-project.send\">",
                           "It releases to [`project.receive`](#site-project.receive).",
                           "> `project.send` must be release: with relaxed, [`project.delivers`]",
                           "is relaxed, which is enough for the claims of [`project.delivers`]",
                           "| thread 1 | thread 2 |", "```mermaid\nflowchart"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  EXPECT_THAT(files().at("project_extra.md"), HasSubstr("| Is empty. |"));
  for (const auto& file : files()) EXPECT_THAT(file.second, Not(HasSubstr("execution |")));
}

#ifdef __clang__
constexpr const char* line_of_model = "\\.claim";  // of a macro that spans lines, it gives the last
#else
constexpr const char* line_of_model = "FENCEPOST_MODEL|project";
#endif

TEST_F(prove, links_each_site_and_model_to_its_line) {
  ASSERT_EQ(write().status, 0);
  const std::string page = files().at("project.md");
  for (const auto& [label, text] : {std::pair{"[site-project.send]: ", "pass_message|ready.store"},
                                    {"[model-project.delivers]: ", line_of_model}}) {
    const std::size_t start = page.find(label) + std::strlen(label);
    const std::size_t mark = page.find("#L", start);
    std::ifstream source(path("proofs/") + page.substr(start, mark - start));
    std::string line;
    for (int left = std::stoi(page.substr(mark + 2)); left > 0; --left) std::getline(source, line);
    EXPECT_THAT(line, testing::ContainsRegex(text)) << label;
  }
}

TEST_F(prove, check_only_notes_that_lines_have_moved) {
  write();
  edit_file("proofs/project.md", "#L", "#L1");
  const finished run = confirm();
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.out, HasSubstr("some links to the source are out of date"));
}

TEST_F(prove, a_new_statistic_only_adds_its_own_lines) {
  write();
  write("statistic", "counted");
  std::vector<std::string> changed;
  for (const auto& [name, text] : files_in(path("counted"))) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      if (files().at(name).find(line) == std::string::npos) changed.push_back(line);
    }
  }
  EXPECT_THAT(changed, testing::AllOf(Not(testing::IsEmpty()), testing::SizeIs(testing::Le(8))));
}

TEST_F(prove, a_filter_loses_no_other_suite) {
  write();
  const auto before = files();
  const finished narrowed = awkward({"prove", "project.*", "--out", path("proofs")});
  EXPECT_EQ(narrowed.status, 2);
  EXPECT_THAT(narrowed.err, HasSubstr("leave out, such as project_extra.is_empty"));
  EXPECT_EQ(files(), before);
  EXPECT_EQ(awkward({"prove", "project.*", "--check", path("proofs")}).status, 1);
  write_whole(path("proofs/ledger.json"), "<<<<<<< HEAD\n");
  EXPECT_EQ(awkward({"prove", "project.*", "--out", path("proofs")}).status, 2);
}

TEST_F(prove, a_failed_check_suggests_its_own_filters) {
  write();
  EXPECT_THAT(confirm("strengthen").out, testing::EndsWith(" 'project*'\n"));
}

TEST_F(prove, check_passes_over_what_other_programs_leave) {
  write();
  for (const char* name : {".DS_Store", "Thumbs.db", "project.md~", ".project.md.swp"}) {
    write_whole(path("proofs/") + name, "litter");
  }
  EXPECT_EQ(confirm().status, 0);
  fs::create_directory(path("proofs/.fencepost-killed"));
  EXPECT_EQ(confirm().status, 1);
}

TEST_F(prove, waits_for_another_that_is_writing) {
  write();
  const auto before = files();
  const int held = open(path("proofs").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(flock(held, LOCK_EX), 0);
  auto second = std::async(std::launch::async, [&] { return write("strengthen").status; });
  EXPECT_EQ(second.wait_for(std::chrono::seconds(2)), std::future_status::timeout);
  EXPECT_EQ(files(), before);
  flock(held, LOCK_UN);
  close(held);
  EXPECT_EQ(second.get(), 0);
  EXPECT_NE(files(), before);
}

TEST_F(prove, changes_nothing_if_its_output_cannot_be_written) {
  write();
  const auto before = files();
  const finished run =
      cli_test::run({"-c", R"(AUDIT_EDIT=strengthen "$0" prove 'project*' --out "$1" >/dev/full)",
                     AUDIT_AWKWARD, path("proofs")},
                    "/bin/sh");
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(files(), before);
}

TEST_F(prove, has_load_buffering_caveats_only_under_rc11) {
  ASSERT_EQ(write().status, 0);
  for (const auto& file : files()) EXPECT_THAT(file.second, Not(HasSubstr("-buffering")));
  EXPECT_THAT(files().at("README.md"), HasSubstr("Memory model: `rc11-lb`."));

  fs::remove_all(path("proofs"));
  ASSERT_EQ(known({"prove", "credit.*", "--out", path("proofs"), "--memory-model", "rc11"}).status,
            0);
  EXPECT_THAT(files().at("README.md"), HasSubstr("| needed | load-buffering | relaxed |"));
  EXPECT_THAT(files().at("README.md"), HasSubstr("\n| load-buffering | The only steps"));
  for (const char* part :
       {"exhausted under rc11.", "Load-buffering races: ", "gains a load-buffering race"}) {
    EXPECT_THAT(files().at("credit.md"), HasSubstr(part));
  }
}

TEST_F(prove, shows_the_cycle_that_an_order_prevents) {
  ASSERT_EQ(known({"prove", "credit.*", "--out", path("proofs")}).status, 0);
  EXPECT_THAT(files().at("credit.md"), testing::ContainsRegex("overtakes. step.*passed by step"));
}

TEST_F(prove, check_and_diff_say_when_the_memory_model_changes) {
  awkward({"prove", "project*", "--out", path("proofs"), "--memory-model", "rc11"});
  EXPECT_EQ(
      awkward({"prove", "project*", "--check", path("proofs"), "--memory-model", "rc11"}).status,
      0);
  const finished run = confirm();
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("was made under the memory model rc11, but this run used rc11-lb "
                                 "for project.delivers and 1 other model.\nTo keep rc11, give"));
  EXPECT_THAT(run.out, Not(HasSubstr("stale or edited")));

  write("", "cyclic");
  EXPECT_THAT(awkward({"diff", path("proofs"), path("cyclic")}).out,
              HasSubstr("| rc11 | rc11-lb | `project.delivers`, `project_extra.is_empty` |"));
  EXPECT_THAT(
      awkward({"prove", "project*", "--check", path("cyclic"), "--memory-model", "rc11"}).out,
      testing::EndsWith(" 'project*' --memory-model rc11\n"));
}

TEST_F(prove, writes_the_same_bytes_whatever_the_jobs) {
  EXPECT_EQ(known({"prove", "--out", path("one"), "--jobs", "1"}).status, 0);
  EXPECT_EQ(known({"prove", "--out", path("many"), "--jobs", "5", "--strict"}).status, 1);
  EXPECT_EQ(files_in(path("one")), files_in(path("many")));
}

TEST_F(prove, check_names_what_is_edited_missing_or_extra) {
  write();
  EXPECT_EQ(confirm().status, 0);
  edit_file("proofs/project.md", "A receiver", "No receiver");
  fs::remove(path("proofs/README.md"));
  write_whole(path("proofs/notes.txt"), "mine");
  const finished run = confirm();
  EXPECT_EQ(run.status, 1);
  for (const char* part : {"project.md is stale or edited", "No receiver", "README.md is missing",
                           "notes.txt is extra"}) {
    EXPECT_THAT(run.out, HasSubstr(part));
  }
}

TEST_F(prove, check_fails_when_an_order_changes) {
  write();
  EXPECT_EQ(confirm("strengthen").status, 1);
  const finished run = confirm("weaken");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("project.send is now relaxed, but the ledger says release"));
}

TEST_F(prove, ignores_plain_reads_that_do_not_bear_on_a_failure) {
  write();
  EXPECT_THAT(files().at("project.md"), Not(HasSubstr("read settings")));
  EXPECT_EQ(confirm("reorder").status, 0);
}

TEST_F(prove, check_says_when_only_line_endings_differ) {
  write();
  edit_file("proofs/project.md", "\n", "\r\n");
  EXPECT_THAT(confirm().out, HasSubstr("project.md differs only in having CRLF"));
}

TEST_F(prove, refuses_a_failure_or_an_unfinished_search) {
  write();
  const auto before = files();
  EXPECT_EQ(write("weaken").status, 1);
  for (const char* model : {"unfinished.as_written", "unfinished.once_weakened"}) {
    EXPECT_EQ(awkward({"prove", model, "--out", path("proofs")}).status, 3);
  }
  EXPECT_EQ(files(), before);
}

TEST_F(prove, changes_nothing_if_a_file_cannot_be_written) {
  write();
  const auto before = files();
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{before.at("README.md").size() + 100, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  const finished run = write("strengthen");
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_NE(run.status, 0);
  EXPECT_EQ(files(), before);
}

TEST_F(prove, removes_only_its_own_pages) {
  write();
  fs::copy(path("proofs/project.md"), path("proofs/copy.md"));
  write_whole(path("proofs/notes.md"), "mine");
  edit_file("proofs/ledger.json", "\"README.md\"", R"("README.md", "notes.md", "../outside")");
  write_whole(path("outside"), "mine");
  ASSERT_EQ(write("drop").status, 0);
  EXPECT_THAT(files(), testing::ElementsAre(testing::Key("README.md"), testing::Key("copy.md"),
                                            testing::Key("ledger.json"), testing::Key("notes.md"),
                                            testing::Key("project.md")));
  EXPECT_TRUE(fs::exists(path("outside")));
}

TEST_F(prove, overwrites_nothing_that_it_did_not_write) {
  for (const char* name : {"README.md", "ledger.json", "project.md"}) {
    fs::create_directory(path("proofs"));
    write_whole(path("proofs/") + name, "mine");
    const finished run = write();
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(name + std::string(" is in the way")));
    EXPECT_THAT(files(), testing::ElementsAre(testing::Pair(name, "mine")));
    fs::remove_all(path("proofs"));
  }
}

TEST_F(prove, mends_a_damaged_ledger_but_leaves_a_newer_one) {
  write();
  write_whole(path("proofs/project.md"), "");
  EXPECT_EQ(write().status, 0);
  write_whole(path("proofs/ledger.json"), "<<<<<<< HEAD\n");
  EXPECT_EQ(write().status, 0);
  EXPECT_EQ(confirm().status, 0);
  edit_file("proofs/ledger.json", "\"format\": 3", "\"format\": 4");
  EXPECT_THAT(write().err, HasSubstr("it has format 4"));
}

TEST_F(prove, keeps_hostile_names_as_text) {
  ASSERT_EQ(awkward({"prove", "?ostile*", "README.*", "--out", path("proofs")}).status, 0);
  EXPECT_EQ(files().size(), 7);
  for (const auto& [name, text] : files()) {
    if (name == "ledger.json" || name == "README.md") continue;
    EXPECT_THAT(name, testing::MatchesRegex("[a-z0-9_-]+\\.md"));
    for (const char* markup :
         {"<script", "<img", "<i>", "a|b", "](x)", "](y)", "*claim*", "\xff"}) {
      EXPECT_THAT(text, Not(HasSubstr(markup))) << name;
    }
  }
}

TEST_F(prove, diff_reports_what_a_reviewer_should_see) {
  write();
  write("strengthen", "stronger");
  write("drop", "smaller");
  const auto diff = [&](const char* other) {
    return awkward({"diff", path("proofs"), path(other)});
  };
  EXPECT_THAT(diff("proofs").out, HasSubstr("No changes."));
  EXPECT_THAT(diff("stronger").out,
              HasSubstr("| `project.send` | release | seq_cst | removable (release is enough) |"));
  EXPECT_THAT(diff("stronger").out, HasSubstr("| `project.send` | seq_cst | needed | removable"));
  EXPECT_THAT(diff("smaller").out,
              testing::ContainsRegex("Models removed.*project_extra.is_empty.*"
                                     "smaller.*spurious failures from 1 to 0"));
  EXPECT_EQ(diff("absent").status, 2);
}

ledger::record sample_record() {
  return {.pages = {"a.md"},
          .models = {{.name = "a.b",
                      .memory_model = "rc11",
                      .threads = 3,
                      .relacy_preemptions = 2,
                      .searches = {{"rc11", "exhausted", 1'000}, {"relacy", "bounded", 5}}}},
          .sites = {{.name = "a.\"c\"\n",
                     .order = "acquire",
                     .status = "needed",
                     .weakenings = {{.order = "relaxed", .load_buffering_races = {{"r", "w"}}}}}}};
}

std::string refusal_of(const std::string& text) {
  try {
    ledger::read_record(text);
  } catch (const ledger::bad_ledger& error) {
    return error.what();
  }
  return "accepted";
}

TEST(record, survives_a_round_trip_and_a_windows_editor) {
  const std::string text = ledger::write_record(sample_record());
  EXPECT_EQ(ledger::read_record(text), sample_record());
  EXPECT_EQ(ledger::read_record("\xEF\xBB\xBF" + replaced(text, "\n", "\r\n")), sample_record());
}

TEST(record, reads_format_1_as_rc11) {
  ledger::record written = sample_record();
  written.models.push_back({.name = "a.relacy_only", .searches = {{"rc11", "skipped"}}});
  const std::string text = replaced(ledger::write_record(written), "memory_model", "unknown_key");
  EXPECT_THAT(refusal_of(text), HasSubstr("/models/0/memory_model is missing"));
  EXPECT_EQ(ledger::read_record(replaced(text, "\"format\": 3", "\"format\": 1")), written);
}

TEST(record, refuses_damage_and_says_where) {
  const std::string text = ledger::write_record(sample_record());
  EXPECT_THAT(refusal_of(text.substr(0, 100)), HasSubstr("not JSON: parse error at line"));
  EXPECT_THAT(refusal_of(replaced(text, "1000", "-1")), HasSubstr("/models/0/searches/0/exec"));
  EXPECT_THAT(refusal_of(replaced(text, "1000", "1e999")), HasSubstr("not JSON"));
  EXPECT_THAT(refusal_of(replaced(text, "acquire", "<b>")), HasSubstr("/sites/0/order should be"));
  EXPECT_THAT(refusal_of(replaced(text, "\"sites\"", "\"x\"")), HasSubstr("/sites is missing"));
  EXPECT_THAT(refusal_of(replaced(text, "\"format\": 3", "\"format\": 7")), HasSubstr("format 7"));
  EXPECT_THAT(refusal_of(std::string(100'000, '[') + std::string(100'000, ']')),
              HasSubstr("not a ledger"));
}

TEST(changes, list_sites_and_every_way_that_a_model_shrinks) {
  ledger::record after = sample_record();
  after.sites[0].name = "a|d";
  after.models[0].threads = 2;
  after.models[0].searches = {{"rc11", "exhausted", 10}};
  const std::string text = ledger::describe_changes(sample_record(), after);
  EXPECT_THAT(text, testing::ContainsRegex("Sites added.*a&#124;d.*Sites removed.*a\\.\"c\""));
  EXPECT_THAT(text, HasSubstr("threads from 3 to 2; relacy from bounded to skipped"));
  EXPECT_THAT(text, HasSubstr("**1 site added, 1 site removed, 1 model made smaller.**"));
}

TEST(changes, notice_a_model_that_does_less) {
  ledger::record before = sample_record();
  before.models[0].must_reach = {"won"};
  before.sites[0].models = {{"a.b"}};
  EXPECT_THAT(ledger::describe_changes(before, sample_record()),
              HasSubstr("need no longer reach `won`; no longer runs"));
}

TEST(tally, counts_known_bugs_and_expected_failures_apart) {
  const ledger::record recorded{
      .models = {{.suite = "a"}, {.suite = "a", .expect = "check"}, {.suite = "known_bugs"}},
      .sites = {{.suite = "known_bugs", .status = "needed"}}};
  const auto rows = ledger::tally(recorded, [](const std::string& suite) { return suite; });
  ASSERT_EQ(rows.size(), 4U);
  EXPECT_THAT(rows[2], testing::ElementsAre("total", "1", "1", "0", "0", "0", "0"));
  EXPECT_THAT(rows[3],
              testing::ElementsAre("known_bugs, not in the total", "1", "0", "1", "0", "0", "0"));
}

TEST(prose, makes_no_link_of_an_address) {
  EXPECT_EQ(ledger::prose("www.a.org WWW.b http://c d@e.org #12"),
            "www<span>.</span>a.org WWW<span>.</span>b http<span>:</span>//c d<span>@</span>e.org "
            "<span>#</span>12");
}

TEST(page_names, are_safe_and_distinct) {
  std::set<std::string> pages;
  for (const std::string& suite : arguments{
           "a", "A", "a/", "a\\", "", "..", "-a", "readme", "nul", "\xc3\xa9",
           std::string(300, 'a'), std::string(301, 'a'), ledger::page_of("A").substr(0, 11)}) {
    const std::string page = ledger::page_of(suite);
    EXPECT_THAT(page, testing::MatchesRegex("[a-z0-9][a-z0-9_-]{0,120}\\.md"));
    EXPECT_TRUE(pages.insert(page).second) << suite;
  }
  EXPECT_FALSE(pages.contains("readme.md") || pages.contains("nul.md"));
}

}  // namespace
}  // namespace audit_test
