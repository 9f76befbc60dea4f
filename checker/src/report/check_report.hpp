// The results of several models under one or both engines: what they add up to, as text and JSON.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fencepost/report.hpp>
#include <fencepost/result.hpp>

namespace fencepost::detail {

// In order of precedence: a run is as bad as its worst result.
enum class standing : std::uint8_t { holds, inconclusive, violated };

// A skipped search holds; a run of nothing else does not.
standing standing_of(const result& found);

struct named_result {
  std::string name{};
  result found{};
};

// What Relacy saw in a model that rc11 exhausted without seeing it.
struct disagreement {
  std::string model{};
  std::vector<std::string> outcomes{};
  std::optional<failure_kind> failure{};
};

std::string explain(const disagreement& disputed);

struct check_report {
  explicit check_report(std::vector<named_result> all);

  // A failure that only Relacy saw is inconclusive, since either engine may be wrong.
  standing standing_of(const named_result& entry) const;
  standing overall() const;
  bool anything_ran() const;

  std::vector<named_result> results;
  std::vector<disagreement> disagreements;
};

// The text comes in pieces, so that a row can be printed as soon as its search ends.
std::string check_heading(std::size_t name_width);
std::string check_row(const std::string& name, const result& found, std::size_t name_width);
std::string check_table(const check_report& report);  // the heading and every row
// Counterexamples, warnings and the summary. `verbose` adds outcomes and expected failures.
std::string check_findings(const check_report& report, const report_options& options, bool verbose);

std::string check_json(const check_report& report);

}  // namespace fencepost::detail
