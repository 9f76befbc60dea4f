#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fencepost/vocabulary.hpp>

#include "report/finding.hpp"
#include "report/rules.hpp"
#include "report/text.hpp"
#include "support/hash.hpp"

namespace fencepost::detail {
namespace {

using sarif = nlohmann::ordered_json;
namespace fs = std::filesystem;

// GitHub rejects a file that has more results, or that is larger than 10 MB once compressed.
constexpr std::size_t most_results = 25'000;
constexpr std::size_t longest_detail = 16'000;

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

std::string uri_of(const fs::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const unsigned char c : path.string()) {
    const bool plain = (c < 0x80 && std::isalnum(c) != 0) ||
                       std::string_view("/-._~").find(static_cast<char>(c)) != std::string::npos;
    uri += plain ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  }
  return uri;
}

std::string text_of_line(const fs::path& file, int number) {
  std::error_code ignored;
  if (number < 1 || !fs::is_regular_file(file, ignored)) return "";
  std::ifstream source(file, std::ios::binary);
  std::string line;
  for (; number > 0; --number) {
    if (!std::getline(source, line)) return "";
  }
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

// The region is the whole line. Where the line is unknown, it is the first.
sarif sarif_location(const source_place& place, const fs::path& root) {
  const fs::path file = path_from(root, place);
  const std::string text = text_of_line(root / file, place.line);
  const auto code_points =
      std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
  const int line = std::max(place.line, 1);
  const sarif region{
      {"startLine", line}, {"startColumn", 1}, {"endLine", line}, {"endColumn", code_points + 1}};
  return {
      {"physicalLocation", {{"artifactLocation", {{"uri", uri_of(file)}}}, {"region", region}}}};
}

// GitHub shows a result only at a file of the repository, so a line in a library gives way to one
// of the user's. With no debug information there is only the program's own file.
source_place best_place(const finding& found, const fs::path& root) {
  std::vector<source_place> places{found.place};
  for (const trace_step& step : found.related) {
    if (step.culprit) places.push_back(step.place);
  }
  places.push_back(found.model_place);
  for (const trace_step& step : found.related) places.push_back(step.place);
  std::erase_if(places, [](const source_place& each) { return !is_in_a_file(each); });
  for (const source_place& each : places) {
    if (path_from(root, each).is_relative()) return each;
  }
  return places.empty() ? source_place{program_file()} : places.front();
}

sarif related_locations(const finding& found, const fs::path& root) {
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

// The end is kept, since the command that replays a failure is there.
std::string shortened(const std::string& detail) {
  if (detail.size() <= longest_detail) return detail;
  constexpr std::size_t half = longest_detail / 2;
  return detail.substr(0, half) + "\n...\n" + detail.substr(detail.size() - half);
}

// It stays the same when the line moves, although a site with no name is called FILE:LINE.
std::uint64_t identity_of(const finding& found, const source_place& place, const fs::path& root) {
  std::string name = found.name;
  const std::string line = fmt::format(":{}", found.place.line);
  if (const std::size_t at = name.rfind(line); at != std::string::npos) name.erase(at, line.size());
  const std::string text = text_of_line(root / path_from(root, place), place.line);
  std::uint64_t hash = 0;
  for (const unsigned char c : fmt::format("{}:{}:{}:{}", found.rule, found.group, name, text)) {
    if (c != ' ' && c != '\t') hash = hash_with(hash, c);
  }
  return hash;
}

sarif sarif_result(const finding& found, const fs::path& root,
                   std::map<std::uint64_t, int>& occurrences) {
  const source_place place = best_place(found, root);
  const std::uint64_t identity = identity_of(found, place, root);
  // GitHub tells alerts apart by this key alone.
  const sarif fingerprints{
      {"primaryLocationLineHash", fmt::format("{:016x}:{}", identity, ++occurrences[identity])},
      {"subject/v1", found.group + ':' + found.name}};
  sarif made{{"ruleId", found.rule},
             {"level", found.severity == severity::warning ? "warning" : "error"},
             {"message", sarif_message(found.message + "\n\n" + shortened(found.detail))},
             {"locations", sarif::array({sarif_location(place, root)})},
             {"partialFingerprints", fingerprints}};
  if (!found.related.empty()) made["relatedLocations"] = related_locations(found, root);
  return made;
}

sarif sarif_rule(const rule& described) {
  return {
      {"id", described.id},
      {"shortDescription", sarif_message(described.summary)},
      {"fullDescription", sarif_message(fmt::format("{} {}", described.summary, described.advice))},
      {"help", sarif_message(described.advice)}};
}

// If there are too many, the gravest.
std::vector<const finding*> reported_among(const std::vector<finding>& findings) {
  std::vector<const finding*> reported;
  for (const finding& each : findings) {
    if (each.severity >= severity::warning) reported.push_back(&each);
  }
  if (reported.size() <= most_results) return reported;
  std::stable_sort(reported.begin(), reported.end(),
                   [](const finding* a, const finding* b) { return a->severity > b->severity; });
  reported.resize(most_results);
  return reported;
}

}  // namespace

std::string to_sarif(const std::vector<finding>& findings, const fs::path& root) {
  sarif results = sarif::array();
  sarif rules = sarif::array();
  std::map<std::uint64_t, int> occurrences;
  for (const finding* each : reported_among(findings)) {
    results.push_back(sarif_result(*each, root, occurrences));
    const sarif rule = sarif_rule(rule_named(each->rule));
    if (std::find(rules.begin(), rules.end(), rule) == rules.end()) rules.push_back(rule);
  }
  const sarif driver{{"name", "fencepost"}, {"version", FENCEPOST_VERSION}, {"rules", rules}};
  const sarif only_run{
      {"tool", {{"driver", driver}}}, {"columnKind", "unicodeCodePoints"}, {"results", results}};
  const sarif log{{"$schema",
                   "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                   "sarif-schema-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", sarif::array({only_run})}};
  return log.dump(2, ' ', false, sarif::error_handler_t::replace) + '\n';
}

}  // namespace fencepost::detail
