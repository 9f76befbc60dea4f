// Arguments, exit statuses, text output and signals.
#include <fcntl.h>
#include <sys/prctl.h>

#include <array>

#include <gmock/gmock.h>

#include "program.hpp"

namespace cli_test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(usage, list_prints_each_matching_name_once) {
  const finished listed = run({"list", "good.m*", "*.mailbox"});
  EXPECT_EQ(listed.status, 0);
  EXPECT_EQ(listed.out, "bad.mailbox\ngood.mailbox\n");
}

TEST(usage, help_has_an_example_for_each_command) {
  for (const std::string name : {"list", "check", "replay"}) {
    for (const finished& help : {run({"--help"}), run({name, "--help"})}) {
      EXPECT_EQ(help.status, 0);
      EXPECT_THAT(help.out, HasSubstr("\n  cli_fixture " + name + " "));
    }
  }
  EXPECT_THAT(run({"--version"}).out, testing::MatchesRegex("fencepost [0-9.]+\n"));
}

TEST(usage, bad_input_exits_2_and_names_the_cause) {
  const std::vector<std::pair<arguments, std::string>> cases{
      {{}, "name a command"},
      {{"frobnicate"}, "frobnicate"},
      {{"check", "--frobnicate"}, "--frobnicate"},
      {{"check", "good"}, "no model matches 'good'; try 'good.*'"},
      {{"check", "list"}, "no model matches 'list'"},
      {{"check", ""}, "no model matches ''"},
      {{"list", "good.*", "nothing*"}, "no model matches 'nothing*'"},
      {{"check", "--engine", "genmc"}, "--engine takes rc11|relacy|all, not 'genmc'"},
      {{"check", "--jobs"}, "--jobs"},
      {{"check", "--jobs", "0"}, "--jobs takes"},
      {{"check", "--jobs", "2x"}, "not '2x'"},
      {{"check", "--jobs", "99999999999"}, "--jobs takes"},
      {{"check", "--time-limit", "nan"}, "--time-limit takes"},
      {{"check", "--time-limit", "0"}, "--time-limit takes"},
      {{"check", "--time-limit=-1"}, "--time-limit takes"},
      {{"replay"}, "TOKEN"},
      {{"replay", "hello"}, "not a replay token"},
      {{"replay", "fp1-BnJlbGFj"}, "damaged or cut short"},
      {{"replay", "fp2-AAAA"}, "format version 2"},
      {{"replay", "fp1-AAAA", "--format", "svg"}, "not 'svg'"},
  };
  for (const auto& [words, cause] : cases) {
    const finished refused = run(words);
    EXPECT_EQ(refused.status, 2) << cause;
    EXPECT_THAT(refused.err, HasSubstr(cause));
    EXPECT_EQ(refused.out, "");
  }
}

TEST(usage, two_models_with_one_name_are_refused) {
  const finished refused = run({"check"}, CLI_TWINS);
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("two models are named 'twin.model': at twins.cpp:"));
}

TEST(usage, a_report_that_cannot_be_written_is_no_pass) {
  const descriptor full(open("/dev/full", O_WRONLY));
  const descriptor err = scratch_file();
  EXPECT_EQ(wait_for(start({"check", "good.mailbox"}, full.get(), err.get())), 2);
  EXPECT_THAT(contents(err), HasSubstr("cannot write to standard output"));
}

TEST(exit_status, follows_the_worst_verdict) {
  const std::vector<std::pair<arguments, int>> cases{
      {{"check", "good.*"}, 0},
      {{"check", "good.exact_only", "good.mailbox", "--engine", "relacy"}, 0},
      {{"check", "good.exact_only", "--engine", "relacy"}, 3},
      {{"check", "good.mailbox", "hostile.unreached"}, 3},
      {{"check", "endless.search", "--time-limit", "0.05"}, 3},
      {{"check", "bad.mailbox", "hostile.unreached"}, 1},
      {{"check", "bad.expected_in_vain"}, 1},
  };
  for (const auto& [words, status] : cases) EXPECT_EQ(run(words).status, status) << words[1];
}

TEST(text_output, shows_skipped_engines_warnings_and_a_summary) {
  EXPECT_THAT(run({"check", "good.exact_only"}).out,
              AllOf(ContainsRegex("good.exact_only +rc11 +exhausted +2 "),
                    ContainsRegex("good.exact_only +relacy +skipped\n"),
                    HasSubstr("Memory checked for races: cells."), EndsWith("\nOK\n")));
  EXPECT_THAT(run({"check", "good.load_buffering", "--memory-model", "rc11"}).out,
              HasSubstr("warning: good.load_buffering: load-buffering race between the read at "
                        "lb.read_x and the write at lb.write_x"));
}

TEST(text_output, marks_a_stale_read_and_gives_the_replay_command) {
  for (const char* engine : {"rc11", "relacy"}) {
    EXPECT_THAT(
        run({"check", "bad.stale_read", "--engine", engine}).out,
        AllOf(HasSubstr("check failed: data follows the flag"),
              ContainsRegex("load data: 0 .relaxed. +initial STALE +ordinary.cpp:"),
              ContainsRegex("cli_fixture'? replay fp1-"), EndsWith("FAILED: bad.stale_read\n")));
  }
}

TEST(text_output, holds_no_control_character_or_stray_byte_from_a_model) {
  EXPECT_THAT(run({"check", "*.odd_*", "--verbose"}).out,
              AllOf(HasSubstr(R"(<"é">\n\x1b[2J)"), HasSubstr(R"(\xff "quoted")"),
                    Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
}

TEST(terminal, shows_progress_and_an_interrupt_leaves_no_child) {
  const descriptor terminal(succeeded(posix_openpt(O_RDWR | O_NOCTTY), "posix_openpt"));
  unlockpt(terminal.get());
  const descriptor screen(succeeded(open(ptsname(terminal.get()), O_WRONLY | O_NOCTTY), "open"));
  const descriptor out = scratch_file();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t parent =
      start({"check", "endless.loop", "--engine", "relacy"}, out.get(), screen.get());

  std::array<char, 200> shown{};
  EXPECT_GT(read(terminal.get(), shown.data(), shown.size() - 1), 0);
  EXPECT_THAT(shown.data(), ContainsRegex("executions?.*/s: endless.loop"));

  kill(parent, SIGINT);
  EXPECT_EQ(wait_for(parent), -SIGINT);
  EXPECT_EQ(wait_for(-1), -SIGKILL);  // the search, which this process has inherited
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace
}  // namespace cli_test
