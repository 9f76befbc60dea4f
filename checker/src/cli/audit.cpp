#include "audit/audit.hpp"

#include <memory>

#include "audit/advice.hpp"
#include "audit/findings.hpp"
#include "audit/wording.hpp"
#include "cli/assumptions.hpp"
#include "cli/ci_reports.hpp"
#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"

namespace fencepost::cli {
namespace {

struct audit_arguments {
  std::vector<std::string> filters;
  declared_assumptions assumed;
  audit::search_settings settings{.on_progress = show_progress};
  bool suggest = false;
  bool json = false;
  bool verbose = false;
  ci_reports reports;
};

std::string audit_text(const audit::report& audited, const std::optional<audit::advice>& suggested,
                       const report_options& options, const audit_arguments& arguments) {
  std::string text = audit::site_table(audited) + audit::unsettled_models_text(audited, options);
  if (arguments.verbose) {
    for (const audit::audited_site& each : audited.sites) {
      text += '\n' + audit::site_text(each, options);
    }
  } else if (!suggested) {
    text += audit::site_findings(audited, memory_model_option(arguments.settings.memory_model) +
                                              arguments.assumed.as_options());
  }
  if (suggested) text += '\n' + audit::suggestion_text(*suggested, audited);
  return text + '\n' + audit::summary_text(audited);
}

exit_status run_audit(const audit_arguments& arguments, const std::string& program) {
  const std::vector<model> models = arguments.assumed.added_to(select_models(arguments.filters));
  const auto scope =
      arguments.filters.empty() ? audit::scope::whole_program : audit::scope::filtered;
  const auto surveyed = audit::survey_as_written(models, arguments.settings);
  const audit::report audited =
      audit::run(surveyed, audit::sites_in_scope(surveyed, scope), scope, arguments.settings);
  std::optional<audit::advice> suggested;
  if (arguments.suggest) suggested = audit::suggest(audited, arguments.settings);

  print(arguments.json ? audit::to_json(audited, suggested)
                       : audit_text(audited, suggested, {.program = program}, arguments));
  arguments.reports.write(audit::findings_of(audited, {.program = program}));
  return status_of(suggested ? audit::standing_of(*suggested, audited) : audited.overall());
}

}  // namespace

command audit_command() {
  const auto arguments = std::make_shared<audit_arguments>();
  return {
      .name = "audit",
      .summary = "Weaken each memory order in turn, and report which are needed",
      .example = "audit 'stack.*' --suggest",
      .parameters =
          {
              filters_parameter(arguments->filters),
              flag("--suggest", "Also find a set of weakenings that holds as a whole",
                   arguments->suggest),
              memory_model_parameter(arguments->settings.memory_model),
              arguments->assumed.x86_parameter(),
              arguments->assumed.tolerate_parameter(),
              reductions_parameter(arguments->settings.reductions),
              time_limit_parameter(arguments->settings.time_limit),
              jobs_parameter(arguments->settings.jobs),
              flag("--json", "Print one JSON object instead of text", arguments->json),
              arguments->reports.sarif_parameter(),
              arguments->reports.junit_parameter(),
              flag("--verbose", "Also print each site's models and counterexamples",
                   arguments->verbose),
          },
      .run = [arguments](const std::string& program) { return run_audit(*arguments, program); }};
}

}  // namespace fencepost::cli
