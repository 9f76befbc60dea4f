#include "program/models/printed_output.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "runtime/model_memory.hpp"

namespace fencepost::program {
namespace {

constexpr off_t most_shown = 4096;

constinit int kept_output = -1;

}  // namespace

void keep_printed_output() {
  const detail::ordinary_heap scope;
  std::fflush(stdout);
  kept_output = memfd_create("printed", MFD_CLOEXEC);
  dup2(kept_output, STDOUT_FILENO);
  dup2(kept_output, STDERR_FILENO);
  // So that the two streams stay in order.
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

std::string printed_output() {
  const off_t size = kept_output < 0 ? 0 : lseek(kept_output, 0, SEEK_END);
  if (size <= 0) return "";
  const off_t start = std::max<off_t>(size - most_shown, 0);
  std::string text(size - start, '\0');
  text.resize(std::max<ssize_t>(pread(kept_output, text.data(), text.size(), start), 0));
  if (text.ends_with('\n')) text.pop_back();
  std::string shown = start == 0 ? "\nThis execution printed:\n| "
                                 : "\nThe end of what this execution printed:\n| ";
  for (const char c : text) shown += c == '\n' ? std::string_view("\n| ") : std::string_view(&c, 1);
  return shown;
}

}  // namespace fencepost::program
