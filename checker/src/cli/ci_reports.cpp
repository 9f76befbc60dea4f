#include "cli/ci_reports.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "process/descriptor.hpp"

namespace fencepost::cli {
namespace {

// Creates nothing, and leaves an earlier report whole.
void require_writable(const std::filesystem::path& path) {
  if (!path.has_filename() || std::filesystem::is_directory(path)) {
    throw usage_error("cannot write '" + path.string() + "': that does not name a file");
  }
  const std::filesystem::path tested =
      std::filesystem::exists(path) ? path : std::filesystem::absolute(path).parent_path();
  detail::succeeded(access(tested.c_str(), W_OK), ("cannot write " + path.string()).c_str());
}

parameter report_parameter(std::string name, std::string help, std::string& target) {
  return {std::move(name), "FILE", std::move(help), [&target](const std::string& path) {
            require_writable(path);
            target = path;
          }};
}

void write_report(const std::string& path, std::string_view text) {
  const std::string attempt = "cannot write " + path;
  const detail::descriptor file(detail::succeeded(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), attempt.c_str()));
  detail::succeeded(detail::write_all(file.get(), text) ? 0 : -1, attempt.c_str());
}

}  // namespace

parameter ci_reports::sarif_parameter() {
  return report_parameter("--sarif", "Also write the findings as SARIF 2.1.0", sarif_);
}

parameter ci_reports::junit_parameter() {
  return report_parameter("--junit", "Also write the results as JUnit XML", junit_);
}

void ci_reports::write(const std::vector<detail::finding>& findings) const {
  using std::filesystem::current_path;
  if (!sarif_.empty()) write_report(sarif_, detail::to_sarif(findings, current_path()));
  if (!junit_.empty()) write_report(junit_, detail::to_junit(findings, current_path()));
}

}  // namespace fencepost::cli
