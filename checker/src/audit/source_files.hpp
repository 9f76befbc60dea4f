// Finds the files that a program's places name.
#pragma once

#include <filesystem>

namespace fencepost::audit {

// An absolute path, which need not exist. A compiler may have been given a relative one, so that is
// tried from the working directory, and then from the program's directory and those above it.
inline std::filesystem::path find_source(const std::filesystem::path& named) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::path base = fs::read_symlink("/proc/self/exe", ignored);
  while (!fs::exists(named, ignored) && base.has_relative_path()) {
    base = base.parent_path();
    if (fs::exists(base / named, ignored)) return base / named;
  }
  return fs::absolute(named, ignored);
}

}  // namespace fencepost::audit
