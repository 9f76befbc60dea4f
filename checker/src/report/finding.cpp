#include "report/finding.hpp"

namespace fencepost::detail {

std::filesystem::path path_from(const std::filesystem::path& root, const source_place& place) {
  const std::filesystem::path file = std::filesystem::path(place.file).lexically_normal();
  const std::filesystem::path inside = file.lexically_relative(root);
  return inside.empty() || *inside.begin() == ".." ? file : inside;
}

}  // namespace fencepost::detail
