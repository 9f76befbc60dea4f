#include "compiler.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "process/descriptor.hpp"

namespace fencepost::wrapper {
namespace {

// Set for the compiler, so that a wrapper which it turns out to be can tell.
constexpr const char* nesting_variable = "FENCEPOST_WRAPPER_IS_RUNNING";

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_installed(const std::string& name) {
  return std::ranges::any_of(split(environment("PATH"), ':'), [&](const std::string& folder) {
    return access((folder + '/' + name).c_str(), X_OK) == 0;
  });
}

// For a shell, and for a response file.
std::string quoted(const words& all) {
  std::string text;
  for (const std::string& word : all) {
    text += '\'';
    for (const char c : word)
      text += c == '\'' || c == '\\' ? std::string{'\'', '\\', c, '\''} : std::string{c};
    text += "' ";
  }
  return text;
}

std::string output_of(const std::string& command) {
  std::string text;
  FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) return text;
  std::array<char, 4096> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), pipe)) {
    text.append(block.data(), size);
  }
  pclose(pipe);
  return text;
}

void execute(words command, const words& arguments) {
  append(command, arguments);
  std::vector<char*> pointers;
  for (std::string& each : command) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  execvp(pointers.front(), pointers.data());
}

}  // namespace

compiler::compiler(bool for_cxx) : variable_(for_cxx ? "FENCEPOST_CXX" : "FENCEPOST_CC") {
  if (const std::string outer = environment(nesting_variable); !outer.empty()) {
    throw std::runtime_error("the compiler to wrap is itself a wrapper of Fencepost's. Set " +
                             outer + " to the real compiler");
  }
  setenv(nesting_variable, variable_, 1);
  const std::string chosen = environment(variable_);
  command_ = access(chosen.c_str(), X_OK) == 0 ? words{chosen} : split(chosen, ' ');
  if (!command_.empty()) return;
  const char* const gcc = for_cxx ? "g++" : "gcc";
  const char* const clang = for_cxx ? "clang++" : "clang";
  command_ = {is_installed(gcc) || !is_installed(clang) ? gcc : clang};
}

bool compiler::is_clang() const {
  for (const std::string& word : command_) {
    if (word.starts_with('-')) break;
    const std::string name = std::filesystem::path(word).filename();
    if (name.find("clang") != name.npos) return true;
    if (name.find("gcc") != name.npos || name.find("g++") != name.npos) return false;
  }
  return output_of(quoted(command_) + "-dM -E -x c /dev/null 2>/dev/null").find("__clang__") !=
         std::string::npos;
}

void compiler::run(const words& arguments) const {
  execute(command_, arguments);
  if (errno == E2BIG) {
    const int file = memfd_create("arguments", 0);
    if (detail::write_all(file, quoted(arguments)) && lseek(file, 0, SEEK_SET) == 0) {
      execute(command_, {"@/proc/self/fd/" + std::to_string(file)});
    }
  }
  throw std::runtime_error("cannot run " + command_.front() + ": " + std::strerror(errno) +
                           ". Set " + variable_ + " to the compiler that should be wrapped");
}

}  // namespace fencepost::wrapper
