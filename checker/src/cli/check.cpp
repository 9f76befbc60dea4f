#include <algorithm>
#include <memory>

#include "audit/findings.hpp"
#include "cli/assumptions.hpp"
#include "cli/ci_reports.hpp"
#include "cli/command.hpp"
#include "cli/extent.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "process/batch.hpp"
#include "report/check_report.hpp"
#include "report/text.hpp"
#include "support/invocation.hpp"

namespace fencepost::cli {
namespace {

struct check_arguments {
  std::vector<std::string> filters;
  declared_assumptions assumed;
  std::string engines = "all";
  std::optional<fencepost::memory_model> memory_model;
  bool reductions = true;
  double time_limit = 0;
  int jobs = 1;
  search_extent extent;
  bool json = false;
  bool verbose = false;
  ci_reports reports;
};

std::vector<detail::search_job> plan_searches(const std::vector<model>& models,
                                              const check_arguments& arguments) {
  const engine_set wanted = arguments.extent.engines(arguments.engines.c_str());
  std::vector<detail::search_job> jobs;
  for (const model& each : models) {
    for (const engine used : {engine::rc11, engine::relacy}) {
      if (!wanted.contains(used)) continue;
      jobs.push_back({&each,
                      {.engine = used,
                       .time_limit = arguments.time_limit,
                       .samples = arguments.extent.samples,
                       .seed = arguments.extent.seed.value_or(0),
                       .memory_model = arguments.memory_model,
                       .reductions = arguments.reductions,
                       .interleaves_samples = arguments.extent.is_whole()}});
    }
  }
  return jobs;
}

std::size_t widest_name(const std::vector<model>& models) {
  std::size_t widest = 0;
  for (const model& each : models)
    widest = std::max(widest, detail::width_of(detail::printable(each.name)));
  return widest;
}

exit_status run_check(const check_arguments& arguments, const std::string& program) {
  const std::vector<model> models = arguments.assumed.added_to(select_models(arguments.filters));
  const std::vector<detail::search_job> jobs = plan_searches(models, arguments);
  const std::size_t name_width = widest_name(models);

  std::vector<detail::named_result> results;
  const auto record = [&](std::size_t index, const result& found) {
    results.push_back({jobs[index].searched->name, found});
    if (!arguments.json) print(detail::check_row(results.back().name, found, name_width));
  };
  if (!arguments.json) print(detail::check_heading(name_width));
  const detail::batch_options batch{
      .jobs = arguments.jobs, .on_result = record, .on_progress = show_progress};
  std::optional<shard::record> share;
  if (arguments.extent.shard) {
    share = shard::run(*arguments.extent.shard, jobs, batch);
  } else {
    detail::run_batch(jobs, batch);
  }

  const detail::check_report report(std::move(results));
  if (arguments.json) {
    print(share ? shard::to_json(*share) : detail::check_json(report));
  } else {
    print(detail::check_findings(report, {.program = program}, arguments.verbose));
    if (share) print("One shard proves nothing. Run each with --json, and `merge` them.\n");
  }
  arguments.reports.write(audit::findings_of(report, models, {.program = program}));
  return status_of(report.overall());
}

}  // namespace

command check_command() {
  const auto arguments = std::make_shared<check_arguments>();
  // Relacy would only be listed as skipped.
  if (!detail::this_invocation().own_words.empty()) arguments->engines = "rc11";
  return {
      .name = "check",
      .summary = "Search the executions of each model for a failure",
      .example = "check 'stack.*' --engine rc11 --time-limit 60",
      .parameters =
          {
              filters_parameter(arguments->filters),
              choice("--engine", {"rc11", "relacy", "all"}, "The engines to run (default: all)",
                     arguments->engines),
              memory_model_parameter(arguments->memory_model),
              arguments->assumed.x86_parameter(),
              arguments->assumed.tolerate_parameter(),
              reductions_parameter(arguments->reductions),
              time_limit_parameter(arguments->time_limit),
              jobs_parameter(arguments->jobs),
              arguments->extent.shard_parameter(),
              arguments->extent.sample_parameter(),
              arguments->extent.seed_parameter(),
              flag("--json", "Print one JSON object instead of text", arguments->json),
              arguments->reports.sarif_parameter(),
              arguments->reports.junit_parameter(),
              flag("--verbose", "Also print outcomes, and the traces of expected failures",
                   arguments->verbose),
          },
      .run = [arguments](const std::string& program) { return run_check(*arguments, program); }};
}

}  // namespace fencepost::cli
