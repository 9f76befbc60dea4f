#include "platform/executable_memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <string>

namespace fencepost::detail::platform {

bool executable_mapping::set_executable(bool executable) const {
  return mprotect(reinterpret_cast<void*>(range.start), range.size,
                  (is_readable ? PROT_READ : 0) | (is_writable ? PROT_WRITE : 0) |
                      (executable ? PROT_EXEC : 0)) == 0;
}

std::vector<executable_mapping> executable_mappings() {
  std::vector<executable_mapping> found;
  std::ifstream maps("/proc/self/maps");
  // A line begins like "7f00a000-7f00b000 r-xp".
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t end = std::strtoull(rest + 1, &rest, 16);
    if (rest[3] != 'x' || line.ends_with("[vsyscall]") || line.ends_with("[stack]")) continue;
    found.push_back({{start, end - start}, rest[1] == 'r', rest[2] == 'w'});
  }
  return found;
}

}  // namespace fencepost::detail::platform
