#include "report/finding.hpp"

#include <system_error>

namespace fencepost::detail {
namespace {

namespace fs = std::filesystem;

bool lies_below(const fs::path& root, const fs::path& file) {
  const fs::path inside = file.lexically_relative(root);
  return !inside.empty() && *inside.begin() != "..";
}

// A relative name is from where the compiler ran, which is usually the program's directory or one
// above it.
fs::path located(const fs::path& root, const fs::path& file) {
  std::error_code ignored;
  if (file.is_absolute() || fs::exists(root / file, ignored)) return root / file;
  for (fs::path above = program_file(); above.has_relative_path();) {
    above = above.parent_path();
    if (fs::exists(above / file, ignored)) return above / file;
  }
  return root / file;
}

}  // namespace

fs::path program_file() {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/exe", ignored);
}

bool is_in_a_file(const source_place& place) {
  return !place.file.empty() && !(place.file.starts_with('<') && place.file.ends_with('>'));
}

fs::path path_from(const fs::path& root, const source_place& place) {
  if (!is_in_a_file(place)) return {};
  const fs::path named = located(root, place.file);
  // GitHub shows no result in a file that is named through a link.
  std::error_code ignored;
  for (const fs::path& file : {fs::weakly_canonical(named, ignored), named.lexically_normal()}) {
    if (lies_below(root, file)) return file.lexically_relative(root);
  }
  return named.lexically_normal();
}

}  // namespace fencepost::detail
