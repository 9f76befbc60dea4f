// Results in the forms that CI systems show: SARIF 2.1.0 and JUnit XML.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <fencepost/trace.hpp>

namespace fencepost::detail {

enum class severity : std::uint8_t { passed, skipped, warning, inconclusive, violation };

// One search of a model, or one site.
struct finding {
  std::string group{};  // an engine, or "sites"
  std::string name{};
  detail::severity severity = severity::passed;
  std::string rule{};     // a failure kind, a verdict or a status
  std::string message{};  // one line
  std::string detail{};   // the counterexample or the evidence
  source_place place{};
  source_place model_place{};         // of a model that shows it, for when `place` is of no use
  std::vector<trace_step> related{};  // the trace's steps that have a site or are to blame
  double seconds = 0;
};

// Has a result for each warning or worse, in the form that GitHub's code scanning asks for. Files
// below `root` are named relative to it.
std::string to_sarif(const std::vector<finding>& findings, const std::filesystem::path& root);

// Has a test case for each finding.
std::string to_junit(const std::vector<finding>& findings, const std::filesystem::path& root);

// False for an unknown place, and for a name such as <library> or <stdin>.
bool is_in_a_file(const source_place& place);

std::filesystem::path program_file();

// The file as it is known from `root` if it lies below that, and otherwise its absolute path. Empty
// if the place is in no file.
std::filesystem::path path_from(const std::filesystem::path& root, const source_place& place);

}  // namespace fencepost::detail
