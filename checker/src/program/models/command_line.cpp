#include "program/models/command_line.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "process/descriptor.hpp"
#include "process/guard.hpp"
#include "report/text.hpp"
#include "support/invocation.hpp"
#include "support/shell_words.hpp"

namespace fencepost::program {
namespace {

// Such as the greeting of gtest_main, which would spoil a report in JSON.
void move_pending_output_to_error() {
  const detail::descriptor kept(dup(STDOUT_FILENO));
  if (kept.get() < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return;
  std::cout.flush();
  std::fflush(stdout);
  dup2(kept.get(), STDOUT_FILENO);
}

}  // namespace

command_line::command_line(int argc, char** argv) : own_(argv, argv + argc) {
  if (own_.empty()) own_.emplace_back("program");
  const char* const text = std::getenv("FENCEPOST_ARGS");
  try {
    if (text != nullptr) checkers_ = detail::split_shell_words(text);
  } catch (const std::invalid_argument& error) {
    damage_ = std::string(error.what()) + ": " + detail::printable(text);
  }
  const std::string first = checkers_.empty() ? "-" : checkers_.front();
  if (first.starts_with('-') && first != "--help" && first != "-h" && first != "--version") {
    checkers_.insert(checkers_.begin(), "check");
  }
}

bool command_line::has(const std::string& option) const {
  return std::ranges::any_of(checkers_, [&](const std::string& word) {
    return word == option || word.starts_with(option + '=');
  });
}

bool command_line::is_plain_check() const {
  return damage_.empty() && checkers_.front() == "check" && !has("--json") && !has("--help");
}

bool command_line::is_for_this_program_alone() const { return checkers_.front() == "replay"; }

void command_line::add_to_check(const std::string& option, const std::string& value) {
  if (checkers_.front() != "check" || has(option)) return;
  checkers_.insert(checkers_.begin() + 1, {option, value});
}

int command_line::run() const {
  move_pending_output_to_error();
  if (!damage_.empty()) {
    cli::print_error("error: FENCEPOST_ARGS " + damage_ + '\n');
    return static_cast<int>(cli::exit_status::bad_input);
  }
  detail::this_invocation().own_words = own_;
  std::vector<const char*> words{own_.front().c_str()};
  for (const std::string& each : checkers_) words.push_back(each.c_str());
  return static_cast<int>(cli::run_commands(static_cast<int>(words.size()), words.data()));
}

void command_line::run_and_exit() const { detail::leave_process(run()); }

void say(const std::string& message) {
  cli::print_error("fencepost: " + detail::printable_lines(message, "  "));
}

}  // namespace fencepost::program
