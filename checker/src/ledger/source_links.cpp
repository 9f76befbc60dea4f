#include "ledger/source_links.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>

#include "audit/source_files.hpp"

namespace fencepost::ledger {
namespace {

namespace fs = std::filesystem;

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool is_kept = (c < 0x80 && std::isalnum(c) != 0) ||
                         kept.find(static_cast<char>(c)) != std::string_view::npos;
    encoded += is_kept ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

}  // namespace

std::string escaped_path(std::string_view path) { return percent_encoded(path, "/._-+"); }

std::string address_of(const source_place& place, const fs::path& directory) {
  std::error_code ignored;
  const fs::path relative =
      fs::relative(audit::find_source(place.file), fs::absolute(directory), ignored);
  return escaped_path(relative.string()) + (place.line > 0 ? fmt::format("#L{}", place.line) : "");
}

std::string link_definition(std::string_view label, std::string_view address) {
  return fmt::format("[{}]: {}\n", label, percent_encoded(address, "/._-+%#:?=&@~"));
}

// No other line of a page begins with a bracket.
std::string without_link_targets(std::string_view page) {
  std::string cut;
  while (!page.empty()) {
    const std::string_view line = page.substr(0, std::min(page.find('\n'), page.size() - 1) + 1);
    page.remove_prefix(line.size());
    const std::size_t end = line.find("]: ");
    const bool is_definition = line.starts_with('[') && end != std::string_view::npos &&
                               line.find_first_of(" \r", end + 3) == std::string_view::npos;
    cut += is_definition ? std::string(line.substr(0, end + 2)) + '\n' : std::string(line);
  }
  return cut;
}

}  // namespace fencepost::ledger
