// The options --sarif and --junit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/report_file.hpp"
#include "report/finding.hpp"

namespace fencepost::cli {

class ci_reports {
 public:
  // Each refuses at once a file that cannot be written, or that other output goes to, so that no
  // search is wasted.
  parameter sarif_parameter();
  parameter junit_parameter();

  // Refuses a report that would overwrite this file.
  void protect(const std::string& input) const;

  void write(const std::vector<detail::finding>& findings) const;

 private:
  std::optional<report_file> sarif_;
  std::optional<report_file> junit_;
};

}  // namespace fencepost::cli
