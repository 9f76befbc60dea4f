#include "audit/proved_sites.hpp"

#include <fstream>
#include <initializer_list>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "audit/source_files.hpp"

// The program that makes Fencepost's own ledger defines this.
extern "C" [[gnu::weak]] void fencepost_audits_primitives();

namespace fencepost::audit {
namespace {

const std::initializer_list<proved_site> proved_sites{
#include "proved_sites.inc"
};

bool lies_in(const source_place& place, const proved_site& proved) {
  return ('/' + place.file).ends_with(fmt::format("/{}", proved.header));
}

// In unmodified code a site has no name, but the header does, within a line or two of its place.
std::optional<proved_site> named_near(const source_place& place) {
  std::vector<std::string> lines;
  for (const int distance : {0, 1, 2, -1}) {
    for (const proved_site& each : proved_sites) {
      if (!lies_in(place, each)) continue;
      if (lines.empty()) {
        std::ifstream header(find_source(place.file));
        while (std::getline(header, lines.emplace_back())) continue;
      }
      const std::size_t index = place.line + distance - 1;
      const std::string written =
          fmt::format(R"("{}", std::memory_order_{}>)", each.name, each.order);
      if (index < lines.size() && lines[index].find(written) != std::string::npos) return each;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<proved_site> proof_of(const site& audited) {
  if (fencepost_audits_primitives != nullptr) return std::nullopt;
  if (!audited.named) return named_near(audited.place);
  for (const proved_site& each : proved_sites) {
    const bool is_ours = !audited.passed || lies_in(audited.place, each);
    if (is_ours && each.name == audited.key.name &&
        each.order == fencepost::to_string(audited.key.order))
      return each;
  }
  return std::nullopt;
}

std::filesystem::path directory_of_proofs(const source_place& in_header) {
  std::error_code ignored;
  for (auto base = find_source(in_header.file);
       !in_header.file.empty() && base.has_relative_path();) {
    base = base.parent_path();
    if (std::filesystem::exists(base / FENCEPOST_INSTALLED_PROOFS, ignored))
      return base / FENCEPOST_INSTALLED_PROOFS;
  }
  return FENCEPOST_SOURCE_PROOFS;
}

}  // namespace fencepost::audit
