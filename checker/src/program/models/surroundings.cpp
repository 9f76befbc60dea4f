#include "program/models/surroundings.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "platform/process.hpp"

namespace fencepost::program {
namespace {

namespace fs = std::filesystem;

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Where autoconf, CMake and Meson put their probes.
bool lies_among_probes() {
  std::error_code error;
  const fs::path own = fs::read_symlink(detail::platform::own_program_path, error);
  if (own.filename() == "conftest") return fs::exists(own.parent_path() / "confdefs.h", error);
  return own.filename().native().starts_with("cmTC_") ||
         std::ranges::any_of(own, [](const fs::path& part) { return part == "meson-private"; });
}

std::optional<runner> runner_called(std::string_view name) {
  if (is_among(name, {"configure", "Configure", "configure.sh"})) return runner::configure;
  if (name == "ctest") return runner::user;
  if (is_among(name, {"make", "gmake", "bmake", "ninja", "ninja-build", "samu", "cmake", "meson",
                      "meson.py", "scons", "waf", "b2", "xmake", "tup", "buck2", "cargo"}) ||
      name.starts_with("bazel")) {
    return runner::build;
  }
  return std::nullopt;
}

// A script's name is the argument of its interpreter.
std::optional<runner> runner_in(const fs::path& process) {
  std::ifstream arguments(process / "cmdline");
  std::string word;
  for (int index = 0; index < 3 && std::getline(arguments, word, '\0'); ++index) {
    const std::string name = fs::path(word).filename();
    if (const std::optional<runner> found = runner_called(name)) return found;
    const bool interprets = name.ends_with("sh") || name.starts_with("python") || name == "perl";
    if (index == 0 ? !interprets : !word.starts_with('-') || word == "-c") break;
  }
  return std::nullopt;
}

pid_t parent_of(const fs::path& process) {
  std::ifstream status(process / "status");
  pid_t parent = 0;
  for (std::string word; status >> word && word != "PPid:";) continue;
  status >> parent;
  return parent;
}

}  // namespace

runner who_runs_this_program() {
  if (lies_among_probes()) return runner::configure;
  for (pid_t id = getppid(); id > 0;) {
    const fs::path process = "/proc/" + std::to_string(id);
    if (const std::optional<runner> nearest = runner_in(process)) return *nearest;
    id = parent_of(process);
  }
  return runner::user;
}

}  // namespace fencepost::program
