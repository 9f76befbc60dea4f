// Results in the forms that CI systems show: SARIF 2.1.0 and JUnit XML.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <fencepost/model.hpp>
#include <fencepost/report.hpp>

#include "audit/audit.hpp"
#include "report/check_report.hpp"

namespace fencepost::audit {

enum class severity : std::uint8_t { passed, skipped, warning, inconclusive, violation };

// One search of a model, or one site.
struct finding {
  std::string group{};  // an engine, or "sites"
  std::string name{};
  audit::severity severity = severity::passed;
  std::string rule{};     // a failure kind, a verdict or a status
  std::string message{};  // one line
  std::string detail{};   // the counterexample or the evidence
  source_place place{};
  std::vector<trace_step> related{};  // the trace's steps that have a site or are to blame
  double seconds = 0;
};

std::vector<finding> findings_of(const detail::check_report& checked,
                                 const std::vector<model>& models, const report_options& options);
std::vector<finding> findings_of(const report& audited, const report_options& options);

// Has a result for each warning or worse. Files below `root` are named relative to it.
std::string to_sarif(const std::vector<finding>& findings, const std::filesystem::path& root);

// Has a test case for each finding.
std::string to_junit(const std::vector<finding>& findings, const std::filesystem::path& root);

// The file as it is known from `root`, if it lies below that.
std::filesystem::path path_from(const std::filesystem::path& root, const source_place& place);

}  // namespace fencepost::audit
