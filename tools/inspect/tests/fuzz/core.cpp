// Whatever a core file holds, opening and reading it gives answers or inspect_error.
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "questions.hpp"
#include "target.hpp"

namespace inspect_fuzz {
namespace {

void limit_files(rlim_t most) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::min(most, limit.rlim_max);
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) std::abort();
}

// Leaves one descriptor free, for the core, so that no file that an input names can be opened.
class one_more_file {
 public:
  one_more_file() {
    const int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    limit_files(static_cast<rlim_t>(lowest_free) + 1);
  }
  ~one_more_file() { limit_files(RLIM_INFINITY); }
};

fencepost::inspect::target open_input(const char* data, std::size_t size) {
  static const int file = memfd_create("core", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) {
    std::abort();
  }
  const one_more_file limit;
  return fencepost::inspect::open_core("/proc/self/fd/" + std::to_string(file), "");
}

}  // namespace
}  // namespace inspect_fuzz

// A report needs descriptors, to name its lines and to keep its input.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' names.
extern "C" void __asan_on_error() { inspect_fuzz::limit_files(RLIM_INFINITY); }
extern "C" void __ubsan_on_report() { inspect_fuzz::limit_files(RLIM_INFINITY); }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  try {
    const fencepost::inspect::target opened = inspect_fuzz::open_input(data, size);
    inspect_fuzz::ask_everything(*opened.memory, opened.anchor_address);
  } catch (const fencepost::inspect::inspect_error&) {
  }
  return 0;
}
