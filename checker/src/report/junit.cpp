#include <map>

#include <fmt/format.h>

#include "report/finding.hpp"
#include "report/text.hpp"

namespace fencepost::detail {
namespace {

// XML cannot hold control characters or stray bytes even as references, so they are spelled out.
std::string xml_text(std::string_view printable) {
  std::string escaped;
  for (const char c : printable) {
    const bool markup = c == '<' || c == '>' || c == '&' || c == '"';
    escaped += markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string xml_attribute(std::string_view text) { return xml_text(printable(text)); }

std::string case_body(const finding& found) {
  if (found.severity == severity::passed) return "";
  if (found.severity == severity::skipped) return "      <skipped/>\n";
  const std::string text = xml_text(printable_lines(found.detail, ""));
  if (found.severity == severity::warning) {
    return fmt::format("      <system-out>{}</system-out>\n", text);
  }
  return fmt::format("      <{0} type=\"{1}\" message=\"{2}\">{3}</{0}>\n",
                     found.severity == severity::violation ? "failure" : "error", found.rule,
                     xml_attribute(found.message), text);
}

struct junit_suite {
  std::string cases{};
  int tests = 0;
  std::map<severity, int> counts{};

  void add(const finding& found, const std::filesystem::path& root) {
    ++tests;
    ++counts[found.severity];
    cases += fmt::format(
        "    <testcase classname=\"{}\" name=\"{}\" file=\"{}\" line=\"{}\" time=\"{:.3f}\">\n"
        "{}    </testcase>\n",
        found.group, xml_attribute(found.name),
        xml_attribute(path_from(root, found.place).string()), found.place.line, found.seconds,
        case_body(found));
  }
};

}  // namespace

std::string to_junit(const std::vector<finding>& findings, const std::filesystem::path& root) {
  std::map<std::string, junit_suite> suites;
  for (const finding& each : findings) suites[each.group].add(each, root);
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fencepost\">\n";
  for (auto& [name, suite] : suites) {
    xml += fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n"
        "{}  </testsuite>\n",
        name, suite.tests, suite.counts[severity::violation], suite.counts[severity::inconclusive],
        suite.counts[severity::skipped], suite.cases);
  }
  return xml + "</testsuites>\n";
}

}  // namespace fencepost::detail
