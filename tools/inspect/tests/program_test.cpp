// fencepost-inspect, against processes and cores.
#include <sys/stat.h>

#include <algorithm>
#include <fstream>
#include <set>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "core_image.hpp"
#include "processes.hpp"

namespace inspect_test {
namespace {

using nlohmann::json;

void expect_line(const finished& result, const std::string& line) {
  EXPECT_NE(result.out.find(line + "\n"), std::string::npos) << line << " in\n"
                                                             << result.out << result.err;
}

void expect_refusal(const finished& result, const std::string& cause) {
  EXPECT_EQ(result.status, 2) << cause;
  EXPECT_EQ(result.out, "");
  EXPECT_NE(result.err.find(cause), std::string::npos) << cause << " in\n" << result.err;
}

void expect_heap(arguments words) {
  words.insert(words.end(), {"--next", "grey", "0x10000"});
  const finished result = inspect(words);
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out.substr(0, result.out.find("  index 62: bit 62 of word 0 at ")),
            R"(phase                  0 (mark)
sequence_number        2
small_alignment        8
small_alignment_shift  3
offset_mask            0x000003ffffffffff
metadata_mask          0x00003c0000000000
finalizable_mask       0x0000200000000000
good_mask              0x0000080000000000
bad_mask               0x0000340000000000
weak_bad_mask          0x0000040000000000
debt                   -5
page_bytes             4096
bitmap starts: mark, covers [0x10000, 0x11000) in granules of 8
bitmap marks: tricolour, covers [0x10000, 0x11000) in granules of 8, object starts in starts

next grey from 0x10000: 0x101f0
)");
}

std::uint64_t number_in(const json& report, const char* global) {
  return std::stoull(report["globals"][global]["value"].get<std::string>(), nullptr, 0);
}

TEST(process, finds_the_table_in_each_form_of_program) {
  for (const char* form : {"pie", "fixed", "stripped", "shared"}) {
    SCOPED_TRACE(form);
    const target_process target({target_program(form), "heap"});
    expect_heap({target.id()});
  }
}

TEST(process, may_outlive_its_executable) {
  const scratch_directory scratch;
  std::filesystem::copy(target_program(), scratch / "runtime");
  const target_process target({scratch / "runtime", "heap"});
  std::filesystem::remove(scratch / "runtime");
  expect_heap({target.id()});
}

TEST(process, may_outlive_its_main_thread) {
  for (const char* form : {"pie", "shared"}) {
    SCOPED_TRACE(form);
    const target_process target({target_program(form), "headless"});
    expect_heap({target.id()});
    expect_heap({target.id(), "--pause"});
    target.end();
    expect_refusal(inspect({target.id()}), "has ended");
  }
}

TEST(process, has_a_mark_set_only_while_it_is_stopped) {
  for (const char* mode : {"heap", "headless"}) {
    SCOPED_TRACE(mode);
    const target_process target({target_program(), mode});
    expect_refusal(inspect({target.id(), "--set-mark", "0x10050"}), "it is running");
    target.stop();
    const finished result =
        inspect({target.id(), "--set-mark", "0x10050", "--colour-at", "0x10050"});
    EXPECT_EQ(result.status, 0) << result.err;
    expect_line(result, "colour at 0x10050: white");
    expect_line(result, "set mark at 0x10050: was white, is black");
    expect_line(result, "which holds 0xc000000000000401");
    // It is still stopped, or this would be refused.
    expect_line(inspect({target.id(), "--set-mark", "0x101f0"}), "was grey, is grey");
    target.resume();
    expect_refusal(inspect({target.id(), "--set-mark", "0x10050"}), "it is running");
    expect_line(inspect({target.id(), "--colour-at", "0x10050"}), "colour at 0x10050: black");
  }
}

TEST(process, has_a_mark_set_during_a_pause_and_runs_on) {
  const target_process target({target_program(), "heap"});
  const json change = json::parse(
      inspect({target.id(), "--pause", "--set-mark", "0x10050", "--json"}).out)["set_mark"];
  EXPECT_EQ(change["bitmap"], "marks");
  EXPECT_EQ(change["colour_before"], "white");
  EXPECT_EQ(change["colour"], "black");
  EXPECT_EQ(change["word"], "0xc000000000000401");
  expect_refusal(inspect({target.id(), "--set-mark", "0x10050"}), "it is running");
}

TEST(process, has_a_mark_set_while_a_debugger_holds_it) {
  const target_process target({target_program(), "heap"});
  const finished gdb =
      run({"gdb", "-nx", "-batch", "-readnever", "-iex", "set debuginfod enabled off", "-p",
           target.id(), "-ex",
           "shell '" INSPECT_PROGRAMS "/fencepost-inspect' --set-mark 0x10050 " + target.id()});
  expect_line(gdb, "set mark at 0x10050: was white, is black");
}

TEST(process, keeps_its_read_only_pages) {
  const target_process target({target_program(), "read-only"});
  expect_refusal(inspect({target.id(), "--pause", "--bitmap", "sealed", "--set-mark", "0x8000"}),
                 "cannot write to its memory");
}

TEST(process, decodes_pointers) {
  const target_process target({target_program(), "heap"});
  const finished result = inspect({"--pointer", "0x80000001040", "--pointer", "0x100000000008",
                                   "--pointer", "0x240000000008", "--pointer", "0", "--pointer",
                                   "64", "--pointer", "0x8000080000000000", target.id()});
  expect_line(result,
              "pointer 0x80000001040: offset 0x1040, marked1, good to the strong barrier, good to "
              "the weak");
  expect_line(result, "offset 0x8, remapped, bad to the strong barrier, good to the weak");
  expect_line(result,
              "offset 0x8, marked0+finalizable, bad to the strong barrier, bad to the weak");
  expect_line(result, "pointer 0x0: null");
  expect_line(result, "0x40, no colour, malformed to the strong barrier, malformed to the weak");
  expect_line(result, "0x0, marked1, malformed to the strong barrier, malformed to the weak");
}

TEST(process, answers_bitmap_questions_in_order) {
  const target_process target({target_program(), "heap"});
  const json report = json::parse(
      inspect({"--colour-at", "0x101f0",    "--next",  "black",       "0x10000", "--colour-at",
               "0x101f8",     "--previous", "white",   "0x10640",     "--first", "black",
               "--next",      "grey",       "0x101f0", "--colour-at", "0x11000", "--colour-at",
               "0x10050",     target.id(),  "--json"})
          .out);
  EXPECT_EQ(report["format"], 1);
  EXPECT_EQ(report["globals"]["debt"]["value"], "-0x5");
  EXPECT_EQ(report["globals"]["phase"]["meaning"], "mark");
  EXPECT_EQ(report["marks"][0]["word"], "0xc000000000000001");
  arguments answers;
  for (const json& each : report["marks"]) {
    answers.push_back(each.value("status", "") + " " + each.value("colour", "") + " " +
                      each.value("address", ""));
  }
  EXPECT_EQ(answers,
            (arguments{"ok grey 0x101f0", "ok black 0x10640", "none  0x101f8", "ok white 0x10050",
                       "ok black 0x10000", "none  ", "outside  ", "ok white 0x10050"}));
  expect_refusal(inspect({target.id(), "--next", "grey", "0x20"}),
                 "0x20 is outside bitmap 'marks'");
  expect_refusal(inspect({target.id(), "--bitmap", "x"}), "no bitmap 'x', only 'starts', 'marks'");
}

TEST(process, may_have_another_stride_and_member_order) {
  const target_process target({target_program(), "foreign"});
  const finished result = inspect({target.id(), "--colour-at", "0x8020", "--first", "black"});
  expect_line(result, "answer  42");
  expect_line(result, "colour at 0x8020: grey, if an object starts here");
  expect_line(result, "first black: 0x8060");
  expect_refusal(inspect({target.id(), "--first", "white"}), "where objects start");
  expect_refusal(inspect({target.id(), "--pointer", "8"}), "no global 'offset_mask'");
}

TEST(process, that_flips_without_rest_is_never_torn) {
  const target_process target({target_program(), "flipping"});
  std::set<std::uint64_t> cycles;
  for (int read = 0; read < 60; ++read) {
    // Without a pause there may be no gap between flips to read in, and it must then say so.
    const bool pause = read % 2 == 0;
    const finished result = pause ? inspect({target.id(), "--json", "--pause", "--wait", "60"})
                                  : inspect({target.id(), "--json", "--wait", "0.02"});
    ASSERT_TRUE(result.status == 0 || (result.status == 3 && !pause)) << result.err;
    const json report = json::parse(result.out);
    if (result.status == 3) {
      EXPECT_EQ(report["globals"]["good_mask"]["status"], "mid-flip");
      continue;
    }
    const std::uint64_t cycle = number_in(report, "sequence_number");
    const std::uint64_t good = number_in(report, "phase") == 2 ? 4 : 2 - cycle % 2;
    EXPECT_EQ(number_in(report, "good_mask"), good << 42);
    EXPECT_EQ(number_in(report, "bad_mask"), (15 & ~good) << 42);
    EXPECT_EQ(number_in(report, "weak_bad_mask"), (3 & ~good) << 42);
    cycles.insert(cycle);
  }
  EXPECT_GT(cycles.size(), 1) << "the target must run on after a pause";
}

TEST(process, with_unreadable_memory_gives_the_rest) {
  const target_process target({target_program(), "holes"});
  const finished result = inspect({target.id(), "--bitmap", "gone", "--first", "grey"});
  EXPECT_EQ(result.status, 3);
  expect_line(result, "answer  42\nlost    unavailable");
  expect_line(result, "first grey: unavailable (cannot read 0x1000)");
  expect_refusal(inspect({target.id(), "--first", "grey"}),
                 "choose a --bitmap from 'marks', 'gone'");
}

TEST(process, has_names_that_stay_text) {
  const target_process target({target_program(), "names"});
  expect_line(inspect({target.id()}), R"(a\x1b[2J\n\"\xffé{}  1)");
  const json report = json::parse(inspect({target.id(), "--json"}).out);
  EXPECT_EQ(number_in(report, "a\x1b[2J\n\"\ufffdé{}"), 1);
}

TEST(process, with_a_bad_table_is_refused) {
  const auto in_mode = [](const char* mode) {
    return inspect({target_process({target_program(), mode}).id()});
  };
  expect_refusal(in_mode("future"), "version 2, and this program reads version 1");
  expect_refusal(in_mode("absurd"), "global.count is 1152921504606846976");
  expect_refusal(in_mode("withdrawn"), "has not published its table");
}

TEST(process, that_is_wrong_or_dead_is_refused) {
  const target_process shell({"sh", "-c", "echo ready; read -r line"});
  expect_refusal(inspect({shell.id()}), "process " + shell.id() + ": it exports no table");
  shell.end();
  expect_refusal(inspect({shell.id()}), "has ended");
  // Both lie above the kernel's highest process ID.
  expect_refusal(inspect({"2147483647"}), "no such process");
  expect_refusal(inspect({"99999999999999999999"}), "no such process");
}

TEST(process, that_is_forbidden_is_refused) {
  const target_process target({target_program(), "forbidden"});
  arguments words{INSPECT_PROGRAMS "/fencepost-inspect", target.id()};
  if (geteuid() == 0)
    words.insert(words.begin(), {"setpriv", "--bounding-set=-sys_ptrace", "--inh-caps=-all"});
  expect_refusal(run(words), "permission denied");
}

TEST(core, reads_like_the_process) {
  const scratch_directory scratch;
  expect_heap({make_core({target_program("shared"), "heap"}, scratch / "core")});
}

TEST(core, finds_an_executable_that_has_moved_only_if_told) {
  const scratch_directory scratch;
  std::filesystem::copy(target_program(), scratch / "runtime");
  const std::string core = make_core({scratch / "runtime", "heap"}, scratch / "core");
  expect_heap({core});
  std::filesystem::remove(scratch / "runtime");
  expect_refusal(inspect({core}), "--executable");
  expect_refusal(inspect({core, "--executable", target_program("fixed")}), "--executable");
  expect_heap({core, "--executable", target_program()});
}

TEST(core, taken_in_mid_flip_says_so_and_cut_is_refused) {
  const scratch_directory scratch;
  const std::string core = make_core({target_program(), "mid-flip"}, scratch / "core");
  const finished result = inspect({core});
  EXPECT_EQ(result.status, 3);
  expect_line(result, "answer     42\ngood_mask  mid-flip");

  const std::uintmax_t size = std::filesystem::file_size(core);
  for (const std::uintmax_t kept : {size - 4096, size / 2, std::uintmax_t{100}}) {
    std::filesystem::resize_file(core, kept);
    expect_refusal(inspect({core}), "cut short");
  }
}

TEST(core, must_be_a_core) {
  const scratch_directory scratch;
  std::ofstream(scratch / "empty").flush();
  std::ofstream(scratch / "text") << std::string(200, 'x');
  ASSERT_EQ(mkfifo((scratch / "pipe").c_str(), 0600), 0);
  expect_refusal(inspect({scratch / "empty"}), "not a core file");
  expect_refusal(inspect({scratch / "text"}), "not a core file");
  expect_refusal(inspect({target_program()}), "an ELF file, but not a core file");
  expect_refusal(inspect({scratch / "pipe"}), "not a regular file");
  expect_refusal(inspect({scratch / "missing"}), "No such file");
}

TEST(core, may_end_a_library_inside_a_name) {
  const scratch_directory scratch;
  const auto inspect_with = [&](const library& module) {
    std::ofstream(scratch / "core") << core_image(module, std::string(64, '\0'));
    return inspect({scratch / "core"});
  };
  const std::string no_symbol = "no file that the core names has the symbol";
  library module;
  EXPECT_EQ(inspect_with(module).err.find(no_symbol), std::string::npos);
  std::shift_right(module.names.begin(), module.names.end(), 3);
  module.symbols[1].st_name += 3;
  expect_refusal(inspect_with(module), no_symbol);
}

TEST(usage, is_explained) {
  const finished help = inspect({"--help"});
  EXPECT_EQ(help.status, 0);
  expect_line(help, "Example:");
  expect_refusal(inspect({}), "TARGET is required");
  expect_refusal(inspect({"core", "--pointer", "-1"}), "'-1' is not a number");
  expect_refusal(inspect({"core", "--next", "pink", "8"}), "'pink' is not white");
  expect_refusal(inspect({"core", "--next", "grey"}), "--next");
  expect_refusal(inspect({"core", "--wait", "nan"}), "--wait must be");
  expect_refusal(inspect({"core", "--set-mark", "8"}), "a stopped process, not a core file");
  expect_refusal(inspect({"1x", "--set-mark", "8", "--set-mark", "16"}), "--set-mark: At Most 1");
  expect_refusal(inspect({"core", "--pause"}), "--pause is for a process");
}

}  // namespace
}  // namespace inspect_test
