// Runs a fixture program as a user would.
#pragma once

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <string>
#include <vector>

#include "process/descriptor.hpp"

namespace cli_test {

using fencepost::detail::descriptor;
using fencepost::detail::succeeded;
using arguments = std::vector<std::string>;

struct finished {
  int status;  // the exit status, or minus the signal
  std::string out;
  std::string err;
};

inline descriptor scratch_file() { return descriptor(succeeded(memfd_create("test", 0), "memfd")); }

inline std::string contents(const descriptor& file) {
  std::string text(lseek(file.get(), 0, SEEK_END), '\0');
  succeeded(pread(file.get(), text.data(), text.size(), 0), "pread");
  return text;
}

inline pid_t start(arguments words, int out, int err, const char* program = CLI_FIXTURE) {
  words.insert(words.begin(), program);
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const pid_t pid = succeeded(fork(), "fork");
  if (pid != 0) return pid;
  std::signal(SIGINT, SIG_DFL);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  execv(program, argv.data());
  _exit(127);
}

inline int wait_for(pid_t pid) {
  int status = 0;
  succeeded(waitpid(pid, &status, 0), "waitpid");
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

inline finished run(const arguments& words, const char* program = CLI_FIXTURE) {
  const descriptor out = scratch_file();
  const descriptor err = scratch_file();
  const int status = wait_for(start(words, out.get(), err.get(), program));
  return {status, contents(out), contents(err)};
}

}  // namespace cli_test
