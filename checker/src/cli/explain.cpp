#include <algorithm>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "audit/audit.hpp"
#include "audit/wording.hpp"
#include "cli/assumptions.hpp"
#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "ledger/compile.hpp"
#include "ledger/markdown.hpp"
#include "ledger/reasons.hpp"
#include "report/suggestions.hpp"
#include "report/text.hpp"

namespace fencepost::cli {
namespace {

struct explain_arguments {
  std::string site;
  std::vector<std::string> filters;
  declared_assumptions assumed;
  std::string ledger_address = "docs/proofs";
  audit::search_settings settings{.on_progress = show_progress};
};

bool is_called(const audit::site& candidate, const std::string& name) {
  return candidate.name == name || candidate.key.name == name ||
         (!candidate.place.file.empty() &&
          (to_string(candidate.place) == name ||
           fmt::format("/{}:{}", candidate.place.file, candidate.place.line)
               .ends_with('/' + name)));
}

[[noreturn]] void refuse_site(const std::string& name, const std::vector<audit::site>& sites) {
  constexpr std::size_t most_offered = 8;
  std::vector<std::string> similar;
  for (const audit::site& each : sites) {
    if (each.name.find(name) != std::string::npos && similar.size() < most_offered) {
      similar.push_back(each.name);
    }
  }
  throw usage_error(fmt::format("no site is called '{}'; {}", name,
                                similar.empty() ? detail::mention_of("audit") + " shows their names"
                                                : fmt::format("try {}", fmt::join(similar, ", "))));
}

std::string citation(const audit::audited_site& cited, const std::vector<model>& models,
                     const std::string& address) {
  const char* const separator = address.empty() || address.ends_with('/') ? "" : "/";
  const ledger::site_entry entry = ledger::enter_site(cited, models);
  const std::string reason = cited.status == audit::status::undecided
                                 ? fmt::format("{} is undecided: {}.", ledger::code(cited.name),
                                               ledger::prose(cited.reason))
                                 : ledger::reason_for(entry, ledger::code);
  return fmt::format("{} [Evidence]({}{}{})\n", reason, address, separator, entry.link);
}

exit_status run_explain(const explain_arguments& arguments, const std::string& program) {
  const std::vector<model> models = arguments.assumed.added_to(select_models(arguments.filters));
  const auto surveyed = audit::survey_as_written(models, arguments.settings);
  const std::vector<audit::site> all = audit::sites_in_scope(
      surveyed, arguments.filters.empty() ? audit::scope::whole_program : audit::scope::filtered);
  std::vector<audit::site> chosen = all;
  std::erase_if(chosen, [&](const audit::site& each) { return !is_called(each, arguments.site); });
  if (chosen.empty()) refuse_site(arguments.site, all);

  const audit::report audited =
      audit::run(surveyed, chosen, audit::scope::whole_program, arguments.settings);
  std::vector<std::string> sections;
  detail::standing worst = detail::standing::holds;
  for (const audit::audited_site& each : audited.sites) {
    sections.push_back(fmt::format("{}\nTo paste into a review:\n{}",
                                   audit::site_text(each, {.program = program}),
                                   citation(each, models, arguments.ledger_address)));
    worst = std::max(worst, standing_of(each.status));
  }
  for (const audit::surveyed_model& each : surveyed) {
    if (each.holds()) continue;
    print(fmt::format("warning: as written, {}\n", detail::printable(why_unsettled(each))));
    worst = std::max(worst, standing_of(each));
  }
  print(fmt::format("{}{}", audit::memory_model_line(surveyed), fmt::join(sections, "\n")));
  return status_of(worst);
}

}  // namespace

command explain_command() {
  const auto arguments = std::make_shared<explain_arguments>();
  return {
      .name = "explain",
      .summary = "Print the evidence for one memory order, and a line to paste into a review",
      .example = "explain stack.push.publish",
      .parameters =
          {
              required(text("SITE", "", "Its name, or its FILE:LINE", arguments->site)),
              filters_parameter(arguments->filters),
              text("--ledger", "URL", "Where the link finds the ledger (default: docs/proofs)",
                   arguments->ledger_address),
              memory_model_parameter(arguments->settings.memory_model),
              arguments->assumed.x86_parameter(),
              arguments->assumed.tolerate_parameter(),
              reductions_parameter(arguments->settings.reductions),
              time_limit_parameter(arguments->settings.time_limit),
              jobs_parameter(arguments->settings.jobs),
          },
      .run = [arguments](const std::string& program) { return run_explain(*arguments, program); }};
}

}  // namespace fencepost::cli
