#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fencepost/vocabulary.hpp>

#include "report/finding.hpp"
#include "report/text.hpp"

namespace fencepost::detail {
namespace {

using sarif = nlohmann::ordered_json;

// In a message, braces mark placeholders and "[text](target)" is a link.
sarif sarif_message(std::string_view text) {
  const bool has_link = text.find("](") != std::string_view::npos;
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (has_link && (c == '[' || c == ']' || c == '\\')) escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

std::string uri_of(const std::filesystem::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const unsigned char c : path.string()) {
    const bool plain = (c < 0x80 && std::isalnum(c) != 0) ||
                       std::string_view("/-._~").find(static_cast<char>(c)) != std::string::npos;
    uri += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

sarif sarif_location(const source_place& place, const std::filesystem::path& root) {
  sarif physical{{"artifactLocation", {{"uri", uri_of(path_from(root, place))}}}};
  if (place.line > 0) physical["region"] = {{"startLine", place.line}};
  return {{"physicalLocation", physical}};
}

sarif related_locations(const finding& found, const std::filesystem::path& root) {
  sarif related = sarif::array();
  for (const trace_step& step : found.related) {
    sarif location = sarif_location(step.place, root);
    location["id"] = related.size();
    location["message"] = sarif_message(
        step.order ? fmt::format("{} ({})", printable(step.site), fencepost::to_string(*step.order))
                   : "the failure is about this step");
    related.push_back(location);
  }
  return related;
}

sarif sarif_result(const finding& found, const std::filesystem::path& root) {
  sarif made{{"ruleId", found.rule},
             {"level", found.severity == severity::warning ? "warning" : "error"},
             {"message", sarif_message(found.message + "\n\n" + found.detail)},
             {"locations", sarif::array()},
             {"partialFingerprints", {{"subject/v1", found.group + ':' + found.name}}}};
  if (!found.place.file.empty()) made["locations"].push_back(sarif_location(found.place, root));
  if (!found.related.empty()) made["relatedLocations"] = related_locations(found, root);
  return made;
}

}  // namespace

std::string to_sarif(const std::vector<finding>& findings, const std::filesystem::path& root) {
  sarif results = sarif::array();
  sarif rules = sarif::array();
  for (const finding& each : findings) {
    if (each.severity < severity::warning) continue;
    results.push_back(sarif_result(each, root));
    const sarif rule{{"id", each.rule}};
    if (std::find(rules.begin(), rules.end(), rule) == rules.end()) rules.push_back(rule);
  }
  const sarif driver{{"name", "fencepost"}, {"version", FENCEPOST_VERSION}, {"rules", rules}};
  const sarif only_run{{"tool", {{"driver", driver}}}, {"results", results}};
  const sarif log{{"$schema",
                   "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                   "sarif-schema-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", sarif::array({only_run})}};
  return log.dump(2, ' ', false, sarif::error_handler_t::replace) + '\n';
}

}  // namespace fencepost::detail
