#include <cerrno>
#include <filesystem>
#include <fstream>
#include <memory>
#include <system_error>

#include "audit/findings.hpp"
#include "cli/ci_reports.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "shard/shard.hpp"

namespace fencepost::cli {
namespace {

struct merge_arguments {
  std::vector<std::string> files;
  bool json = false;
  bool verbose = false;
  ci_reports reports;
};

shard::record read_shard(const std::string& path) {
  if (std::filesystem::is_directory(path)) {
    throw usage_error(path + " is a directory; name the shards' files");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return shard::from_json(file, path);
}

exit_status run_merge(const merge_arguments& arguments, const std::string& program) {
  for (const std::string& path : arguments.files) arguments.reports.protect(path);
  std::vector<shard::record> shards;
  shards.reserve(arguments.files.size());
  for (const std::string& path : arguments.files) shards.push_back(read_shard(path));
  std::vector<model> models;
  for (const shard::search& each : shards.front().searches) models.push_back(each.searched);
  const detail::check_report report = shard::merge(std::move(shards));
  print(arguments.json
            ? detail::check_json(report)
            : detail::check_table(report) +
                  detail::check_findings(report, {.program = program}, arguments.verbose));
  arguments.reports.write(audit::findings_of(report, models, {.program = program}));
  return status_of(report.overall());
}

}  // namespace

command merge_command() {
  const auto arguments = std::make_shared<merge_arguments>();
  return {
      .name = "merge",
      .summary = "Combine the shards of a check into its verdicts",
      .example = "merge shard-*.json",
      .parameters =
          {
              required(texts("FILE", "What `check --shard I/N --json` printed, for every I",
                             arguments->files)),
              flag("--json", "Print one JSON object instead of text", arguments->json),
              arguments->reports.sarif_parameter(),
              arguments->reports.junit_parameter(),
              flag("--verbose", "Also print outcomes, and the traces of expected failures",
                   arguments->verbose),
          },
      .run = [arguments](const std::string& program) { return run_merge(*arguments, program); }};
}

}  // namespace fencepost::cli
