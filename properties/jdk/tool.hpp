// Reads recordings with the JDK's `jfr`, which the environment variable JFR may name.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <gtest/gtest.h>

namespace fencepost::jdk {

struct tool_run {
  int status;
  std::string output;
};

// The shell expands the variables, so no path needs quoting here.
inline tool_run run_jfr(const std::string& arguments, const std::filesystem::path& file = {}) {
  setenv("RECORDING", file.c_str(), 1);
  const std::string command =
      R"(LC_ALL=C.UTF-8 "${JFR:-jfr}" )" + arguments + R"( ${RECORDING:+"$RECORDING"})";
  std::FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return {-1, "cannot run: " + command};
  std::string output;
  std::array<char, 4096> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), pipe)) {
    output.append(block.data(), count);
  }
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

// The body of main.
inline int run_tests(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  constexpr int command_not_found = 127;
  if (run_jfr("version").status != command_not_found) return RUN_ALL_TESTS();
  std::puts("Skipped: there is no jfr. Install openjdk-17-jdk-headless, or set JFR.");
  return FENCEPOST_SKIPPED;
}

inline std::string read(const std::string& arguments, const std::filesystem::path& file) {
  tool_run run = run_jfr(arguments, file);
  EXPECT_EQ(run.status, 0) << "jfr " << arguments << " refused " << file.string();
  return run.output;
}

// A path that is removed at the end of its scope.
struct scratch_file {
  explicit scratch_file(const std::string& name)
      : path(std::filesystem::temp_directory_path() /
             ("fencepost-" + std::to_string(getpid()) + "-" + name + ".jfr")) {}
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file() { std::remove(path.c_str()); }

  std::filesystem::path path;
};

}  // namespace fencepost::jdk
