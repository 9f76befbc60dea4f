#include "cli/ci_reports.hpp"

#include <exception>
#include <filesystem>

#include <fmt/format.h>

#include "cli/terminal.hpp"

namespace fencepost::cli {
namespace {

void refuse_overwriting(const std::optional<report_file>& report, const std::string& other,
                        std::string_view what) {
  if (!report || !report->replaces(other)) return;
  throw usage_error(
      fmt::format("the report '{}' would overwrite {}; name another file", report->path(), what));
}

parameter report_parameter(std::string name, std::string help, std::optional<report_file>& target,
                           const std::optional<report_file>& other) {
  return {std::move(name), "FILE", std::move(help), [&target, &other](const std::string& path) {
            target.emplace(path);
            if (other) {
              refuse_overwriting(target, other->path(), "the other report");
              refuse_overwriting(other, path, "the other report");
            }
            refuse_overwriting(target, standard_output_path(), "standard output");
            refuse_overwriting(target, "/proc/self/fd/2", "standard error");
          }};
}

}  // namespace

parameter ci_reports::sarif_parameter() {
  return report_parameter("--sarif", "Also write the findings as SARIF 2.1.0", sarif_, junit_);
}

parameter ci_reports::junit_parameter() {
  return report_parameter("--junit", "Also write the results as JUnit XML", junit_, sarif_);
}

void ci_reports::protect(const std::string& input) const {
  refuse_overwriting(sarif_, input, "the input " + input);
  refuse_overwriting(junit_, input, "the input " + input);
}

void ci_reports::write(const std::vector<detail::finding>& findings) const {
  using std::filesystem::current_path;
  // A failure of one does not cost the other.
  std::exception_ptr failed;
  try {
    if (sarif_) sarif_->write(detail::to_sarif(findings, current_path()));
  } catch (const std::system_error&) {
    failed = std::current_exception();
  }
  if (junit_) junit_->write(detail::to_junit(findings, current_path()));
  if (failed) std::rethrow_exception(failed);
}

}  // namespace fencepost::cli
