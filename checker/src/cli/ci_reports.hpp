// The options --sarif and --junit.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "report/finding.hpp"

namespace fencepost::cli {

class ci_reports {
 public:
  // Each refuses at once a file that cannot be written, so that no search is wasted.
  parameter sarif_parameter();
  parameter junit_parameter();

  void write(const std::vector<detail::finding>& findings) const;

 private:
  std::string sarif_;
  std::string junit_;
};

}  // namespace fencepost::cli
