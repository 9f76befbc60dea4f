#include <algorithm>
#include <memory>

#include "audit/advice.hpp"
#include "audit/wording.hpp"
#include "cli/assumptions.hpp"
#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"

namespace fencepost::cli {
namespace {

struct repair_arguments {
  std::vector<std::string> filters;
  declared_assumptions assumed;
  audit::search_settings settings{.on_progress = show_progress};
  bool json = false;
};

// A model that is meant to fail is repaired only if nothing else was asked for.
std::vector<model> models_to_repair(const std::vector<std::string>& filters) {
  std::vector<model> models = select_models(filters);
  if (std::none_of(models.begin(), models.end(), audit::takes_part)) {
    for (model& each : models) each.options.expect = {};
  }
  std::erase_if(models, [](const model& each) { return !audit::takes_part(each); });
  if (models.empty()) throw usage_error("repair needs the rc11 engine, which these models skip");
  return models;
}

exit_status run_repair(const repair_arguments& arguments, const std::string& program) {
  const std::vector<model> models = arguments.assumed.added_to(models_to_repair(arguments.filters));
  const audit::repair_report found = audit::repair(models, arguments.settings);
  print(arguments.json ? audit::to_json(found) : audit::repair_text(found, {.program = program}));
  return status_of(found.overall());
}

}  // namespace

command repair_command() {
  const auto arguments = std::make_shared<repair_arguments>();
  return {
      .name = "repair",
      .summary = "Find the least strengthening of orders that makes failing models hold",
      .example = "repair 'deque.*'",
      .parameters =
          {
              required(texts("FILTER", "Globs on the models' names", arguments->filters)),
              memory_model_parameter(arguments->settings.memory_model),
              arguments->assumed.x86_parameter(),
              arguments->assumed.tolerate_parameter(),
              reductions_parameter(arguments->settings.reductions),
              time_limit_parameter(arguments->settings.time_limit),
              jobs_parameter(arguments->settings.jobs),
              flag("--json", "Print one JSON object instead of text", arguments->json),
          },
      .run = [arguments](const std::string& program) { return run_repair(*arguments, program); }};
}

}  // namespace fencepost::cli
