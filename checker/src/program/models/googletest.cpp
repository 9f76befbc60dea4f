#include "program/models/googletest.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "cli/command.hpp"
#include "process/descriptor.hpp"
#include "process/guard.hpp"
#include "program/entry_points.hpp"
#include "program/models/googletest_model.hpp"
#include "program/models/googletest_types.hpp"

namespace fencepost::program::googletest {

using run_function = int(void* tests);

[[gnu::weak]] run_function real_run __asm__("__real_" FENCEPOST_GTEST_RUN);
run_function wrapped_run __asm__("__wrap_" FENCEPOST_GTEST_RUN);

namespace {

constinit const command_line* awaiting_tests = nullptr;

bool only_asks(const command_line& given) {
  return (&list_flag != nullptr && list_flag) ||
         std::ranges::any_of(given.own_words(), [](const std::string& word) {
           return word == "--gtest_list_tests" || word == "--help" || word == "-h";
         });
}

// The file that --gtest_output=xml asks for, whose form is JUnit's.
void pass_on_report_file(command_line& given) {
  if (&output_flag == nullptr || output_flag.empty()) return;
  if (output_flag != "xml" && !output_flag.starts_with("xml:")) {
    return say("--gtest_output=" + output_flag + " is ignored; use xml, or FENCEPOST_ARGS=--json");
  }
  std::filesystem::path file = output_flag == "xml" ? "test_detail.xml" : output_flag.substr(4);
  if (!file.has_filename()) {
    file /= std::filesystem::path(given.own_words().front()).filename().native() + ".xml";
  }
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
  given.add_to_check("--junit", file);
}

// To list its tests, GoogleTest expands their parameters, and applies its filter and its shards.
void let_googletest_choose(void* tests, run_function* real) {
  std::array<std::string, 3> flags{"", "--gtest_list_tests", "--gtest_output="};
  std::array<char*, 4> pointers{flags[0].data(), flags[1].data(), flags[2].data(), nullptr};
  int count = flags.size();
  parse_flags(&count, pointers.data());

  const detail::descriptor kept(dup(STDOUT_FILENO));
  const detail::descriptor nothing(open("/dev/null", O_WRONLY));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::fflush(stdout);
  dup2(nothing.get(), STDOUT_FILENO);
  real(tests);
  std::fflush(stdout);
  dup2(kept.get(), STDOUT_FILENO);
}

void require_known_layout(bool is_as_expected) {
  if (is_as_expected) return;
  throw std::runtime_error(
      "this release or build of GoogleTest lays out its tests in a way that the checker does not "
      "know, as it does with _GLIBCXX_DEBUG");
}

// Returns whether a test was left to another shard.
bool register_chosen_tests(const void* tests) {
  int chosen = 0;
  bool has_other_shard = false;
  for (int index = 0; index < suite_count(tests); ++index) {
    const test_suite& suite = *suite_at(tests, index);
    require_known_layout(std::ssize(suite.tests) == test_count(&suite) &&
                         suite.order.size() == suite.tests.size());
    for (const test_info* each : suite.tests) {
      require_known_layout(each->suite_name == suite.name && each->factory != nullptr);
      has_other_shard |= each->matches_filter && !each->is_disabled && each->is_in_another_shard;
      if (!each->should_run) continue;
      register_model(make_model_of(suite, *each));
      ++chosen;
    }
  }
  require_known_layout(chosen == count_to_run(tests));
  return has_other_shard;
}

cli::exit_status search_tests(command_line given, void* tests, run_function* real) {
  require_known_layout(suite_count != nullptr && suite_at != nullptr && test_count != nullptr &&
                       count_to_run != nullptr && parse_flags != nullptr &&
                       stray_results != nullptr && has_failure != nullptr);
  if (has_failure(stray_results(tests))) {
    say("an assertion failed before RUN_ALL_TESTS(), so no test was searched");
    return cli::exit_status::violation;
  }
  pass_on_report_file(given);
  let_googletest_choose(tests, real);
  const bool has_other_shard = register_chosen_tests(tests);
  if (!registered_models().empty()) return static_cast<cli::exit_status>(given.run());
  if (!has_other_shard) {
    throw std::runtime_error(
        "no enabled test matches GoogleTest's filter, so nothing was checked. --gtest_list_tests "
        "shows their names");
  }
  say("all the tests are in other shards");
  return cli::exit_status::holds;
}

}  // namespace

bool is_linked() { return all_tests != nullptr; }

void search_when_tests_run(const command_line& given) { awaiting_tests = &given; }

int wrapped_run(void* tests) { return fencepost_run_googletest(tests, real_run); }

}  // namespace fencepost::program::googletest

// With a shared GoogleTest, `real` comes back here once more.
int fencepost_run_googletest(void* tests, int (*real)(void*)) {
  using namespace fencepost;
  using namespace fencepost::program::googletest;
  const program::command_line* const given = std::exchange(awaiting_tests, nullptr);
  if (given == nullptr || only_asks(*given)) return real(tests);
  try {
    detail::leave_process(static_cast<int>(search_tests(*given, tests, real)));
  } catch (const std::exception& error) {
    program::say(error.what());
    detail::leave_process(static_cast<int>(cli::exit_status::bad_input));
  }
}
