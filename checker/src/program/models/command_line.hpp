// The two command lines of a program with its own main: its own, and the checker's.
#pragma once

#include <string>
#include <vector>

namespace fencepost::program {

class command_line {
 public:
  // Keeps a copy, since the program may change its arguments.
  command_line(int argc, char** argv);

  const std::vector<std::string>& own_words() const { return own_; }
  // Whether FENCEPOST_ARGS asks for no more than `check`, with its report as text.
  bool is_plain_check() const;
  // Whether it is a command for one program, which nobody would set for a whole build.
  bool is_for_this_program_alone() const;
  // For an option of `check`. What the user gave wins.
  void add_to_check(const std::string& option, const std::string& value);

  // Runs the checker's command on the registered models, and returns its exit status.
  int run() const;
  // The same, and ends the process. No static object is destroyed, since main has not run.
  [[noreturn]] void run_and_exit() const;

 private:
  bool has(const std::string& option) const;

  std::vector<std::string> own_;
  std::vector<std::string> checkers_{};
  std::string damage_{};
};

// A line on standard error, after the checker's name.
void say(const std::string& message);

}  // namespace fencepost::program
