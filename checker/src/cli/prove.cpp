#include <algorithm>
#include <csignal>
#include <filesystem>
#include <memory>
#include <set>

#include <fmt/format.h>

#include "audit/audit.hpp"
#include "audit/wording.hpp"
#include "cli/assumptions.hpp"
#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "ledger/changes.hpp"
#include "ledger/directory.hpp"
#include "ledger/pages.hpp"
#include "process/batch.hpp"
#include "report/suggestions.hpp"
#include "report/text.hpp"
#include "support/shell_words.hpp"

namespace fencepost::cli {
namespace {

struct prove_arguments {
  std::vector<std::string> filters;
  declared_assumptions assumed;
  std::string out;
  std::string check;
  std::string fencepost_ledger;
  audit::search_settings settings{.on_progress = show_progress};
  bool strict = false;
  bool verbose = false;

  const std::string& directory() const { return out.empty() ? check : out; }
  audit::scope scope() const {
    return filters.empty() ? audit::scope::whole_program : audit::scope::filtered;
  }
};

// One search by each engine serves both the verdicts and the audit's survey.
struct searches_as_written {
  detail::check_report checked;
  std::vector<audit::surveyed_model> surveyed;
};

searches_as_written search_both_ways(const std::vector<model>& models,
                                     const prove_arguments& arguments) {
  std::vector<detail::search_job> jobs;
  std::size_t width = 0;
  for (const model& each : models) {
    const double limit = arguments.settings.time_limit;
    jobs.push_back({&each,
                    {.engine = engine::rc11,
                     .time_limit = limit,
                     .survey = true,
                     .memory_model = arguments.settings.memory_model,
                     .reductions = arguments.settings.reductions}});
    jobs.push_back({&each, {.engine = engine::relacy, .time_limit = limit}});
    width = std::max(width, detail::width_of(detail::printable(each.name)));
  }
  std::vector<detail::named_result> results;
  std::vector<audit::surveyed_model> surveyed;
  const auto record = [&](std::size_t index, const result& found) {
    const model& searched = *jobs[index].searched;
    results.push_back({searched.name, found});
    if (jobs[index].search.survey && audit::takes_part(searched)) {
      surveyed.push_back({&searched, found});
    }
    if (arguments.verbose) print(detail::check_row(searched.name, found, width));
  };
  if (arguments.verbose) print(detail::check_heading(width));
  detail::run_batch(
      jobs, {.jobs = arguments.settings.jobs, .on_result = record, .on_progress = show_progress});
  return {detail::check_report(std::move(results)), std::move(surveyed)};
}

// Leaves out the models that hold, whose warnings would bury a failure.
detail::check_report only_problems(const detail::check_report& checked) {
  std::set<std::string> troubled;
  for (const detail::named_result& each : checked.results) {
    if (checked.standing_of(each) != detail::standing::holds) troubled.insert(each.name);
  }
  std::vector<detail::named_result> results = checked.results;
  std::erase_if(results, [&](const auto& each) { return !troubled.contains(each.name); });
  return detail::check_report(std::move(results));
}

// It only explains a failure, so one that is missing or damaged is as good as an empty one.
ledger::record earlier_ledger(const std::string& directory) {
  try {
    return ledger::load(directory);
  } catch (const std::runtime_error&) {
    return {};
  }
}

// Empty unless this run searched some model under another memory model than the ledger did.
std::string memory_models_changed_since(const std::string& directory,
                                        const detail::check_report& checked) {
  ledger::record now;
  for (const auto& [name, found] : checked.results) {
    if (!found.memory_model) continue;
    now.models.push_back(
        {.name = name, .memory_model = std::string(to_string(*found.memory_model))});
  }
  std::string text;
  for (const auto& [before, after, models] :
       ledger::memory_model_changes(earlier_ledger(directory), now)) {
    text += fmt::format(
        "The ledger in {0} was made under the memory model {1}, but this run used {2} for {3}{4}.\n"
        "To keep {1}, give `prove` --memory-model {1}, or leave that option out and give "
        ".memory_model = \"{1}\" to each such model.\n",
        detail::printable(directory), before, after, detail::printable(models.front()),
        models.size() == 1 ? "" : " and " + detail::counted(models.size() - 1, "other model"));
  }
  return text;
}

// When a model fails, the orders that have changed since the ledger are the first suspects.
std::string orders_changed_since(const std::string& directory,
                                 const std::vector<audit::surveyed_model>& surveyed) {
  const ledger::record earlier = earlier_ledger(directory);
  std::string text;
  for (const audit::site& now : audit::sites_in_scope(surveyed, audit::scope::filtered)) {
    for (const ledger::site_entry& old : earlier.sites) {
      if (old.name != now.name || old.order == to_string(now.key.order)) continue;
      // An unnamed site is called by its place.
      const std::string name = now.name == to_string(now.place) ? "this order" : now.name;
      text += detail::printable(fmt::format(
                  "{}:{}: {} is now {}, but the ledger says {}: {}/{}", now.place.file,
                  now.place.line, name, to_string(now.key.order), old.order, directory, old.link)) +
              '\n';
    }
  }
  return text;
}

exit_status refuse_ledger(const prove_arguments& arguments, detail::standing standing) {
  print(fmt::format(
      "The ledger in {} was not {}, because {}.\n", detail::printable(arguments.directory()),
      arguments.out.empty() ? "confirmed" : "written",
      standing == detail::standing::violated ? "a model fails" : "a search is inconclusive"));
  return status_of(standing);
}

std::string command_to_write_again(const prove_arguments& arguments, const std::string& program) {
  std::string command =
      "prove --out " + detail::shell_word(detail::printable(arguments.directory()));
  for (const std::string& filter : arguments.filters) {
    command += ' ' + detail::shell_word(detail::printable(filter));
  }
  return detail::command_to_paste(program,
                                  command + memory_model_option(arguments.settings.memory_model) +
                                      arguments.assumed.as_options());
}

std::string differences_text(const std::string& directory,
                             const std::vector<ledger::difference>& differences) {
  std::string text;
  for (const ledger::difference& each : differences) {
    const std::string path =
        detail::printable((std::filesystem::path(directory) / each.file).string());
    text += detail::printable_lines(fmt::format("{} {}", path, each.what), "  ");
  }
  return text;
}

bool confirm_ledger(const prove_arguments& arguments, const detail::check_report& checked,
                    const ledger::file_set& files, const std::string& program) {
  const std::string& directory = arguments.check;
  std::vector<ledger::difference> differences = ledger::compare(directory, files);
  if (std::erase_if(differences, [](const auto& each) { return each.is_only_in_links; }) != 0 &&
      differences.empty()) {
    print("note: some links to the source are out of date, which `prove --out` mends.\n");
  }
  const std::string changed = memory_models_changed_since(directory, checked);
  // After such a change every page differs, and would say so less plainly.
  print(changed.empty() ? differences_text(directory, differences) : changed);
  const std::string shown = detail::printable(directory);
  print(differences.empty()
            ? fmt::format("The ledger in {} is up to date.\n", shown)
            : fmt::format("FAILED: the ledger in {} is not up to date. To write it again: {}\n",
                          shown, command_to_write_again(arguments, program)));
  return differences.empty();
}

std::string tally_text(const ledger::record& recorded) {
  return detail::align_table(
      ledger::tally(recorded, [](const std::string& suite) { return detail::printable(suite); }),
      "");
}

std::string memory_model_summary(const detail::check_report& checked) {
  detail::memory_models_used used;
  for (const auto& [name, found] : checked.results) used.add(name, found);
  const std::string sentence = used.sentence();
  return sentence.empty() ? "" : sentence + '\n';
}

std::string unproven_sites(const audit::report& audited, const report_options& options) {
  std::string text;
  for (const audit::audited_site& each : audited.sites) {
    if (standing_of(each.status) == detail::standing::holds) continue;
    text += audit::site_text(each, options) + '\n';
  }
  return text;
}

void require_one_directory(const prove_arguments& arguments) {
  if (arguments.out.empty() == arguments.check.empty()) {
    throw usage_error("prove takes either --out DIR or --check DIR");
  }
  const std::string& directory = arguments.directory();
  if (std::filesystem::exists(directory) && !std::filesystem::is_directory(directory)) {
    throw usage_error(directory + " is not a directory");
  }
}

// A model of the ledger that the filters leave out, or if its record is damaged, a page.
std::string first_left_out(const prove_arguments& arguments, const ledger::file_set& files) {
  if (arguments.filters.empty()) return "";
  const std::vector<ledger::model_entry> models = earlier_ledger(arguments.directory()).models;
  for (const ledger::model_entry& each : models) {
    if (!is_selected(each.name, arguments.filters)) return each.name;
  }
  const std::vector<std::string> pages = ledger::obsolete_pages(arguments.directory(), files);
  return models.empty() && !pages.empty() ? "those of " + pages.front() : "";
}

// A filtered ledger cannot be merged into a larger one, since each site's status rests on all the
// models that run it.
exit_status refuse_filters(const prove_arguments& arguments, const std::string& left_out) {
  const std::string why =
      detail::printable(fmt::format("the ledger in {} has models that the filters leave out, such "
                                    "as {}; give the filters that it was "
                                    "made with, or none, or choose another directory",
                                    arguments.directory(), left_out));
  if (arguments.check.empty()) throw usage_error(why);
  print("FAILED: " + why + ".\n");
  return exit_status::violation;
}

// Once the ledger has been replaced, nothing may end in the status that says it was not.
void write_ledger(const std::string& directory, const ledger::file_set& files) {
  ledger::store(directory, files);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    print(fmt::format("Wrote {} to {}.\n", detail::counted(files.size(), "file"),
                      detail::printable(directory)));
  } catch (const std::system_error& error) {
    print_error(fmt::format("The ledger was written, but {}\n", error.what()));
  }
}

exit_status run_prove(const prove_arguments& arguments, const std::string& program) {
  require_one_directory(arguments);
  const report_options options{.program = program};
  const std::vector<model> models = arguments.assumed.added_to(select_models(arguments.filters));
  const auto [checked, surveyed] = search_both_ways(models, arguments);
  if (checked.overall() != detail::standing::holds) {
    print(detail::check_findings(only_problems(checked), options, false) + '\n');
    print(memory_models_changed_since(arguments.directory(), checked));
    print(orders_changed_since(arguments.directory(), surveyed));
    return refuse_ledger(arguments, checked.overall());
  }
  if (arguments.verbose) print("\n");

  const audit::report audited =
      audit::run(surveyed, audit::sites_in_scope(surveyed, arguments.scope()), arguments.scope(),
                 arguments.settings);
  print(unproven_sites(audited, options));
  if (!audited.is_complete()) return refuse_ledger(arguments, detail::standing::inconclusive);

  const ledger::evidence compiled = ledger::compile(
      models, checked, audited, {arguments.directory(), arguments.fencepost_ledger});
  const ledger::file_set files = ledger::render(compiled);
  if (const std::string left_out = first_left_out(arguments, files); !left_out.empty())
    return refuse_filters(arguments, left_out);
  print(tally_text(compiled.recorded) + '\n' + memory_model_summary(checked));
  const bool is_strict_enough = !arguments.strict || audited.overall() == detail::standing::holds;
  if (!is_strict_enough) print(audit::summary_text(audited));
  if (!arguments.out.empty()) write_ledger(arguments.out, files);
  const bool current =
      arguments.check.empty() || confirm_ledger(arguments, checked, files, program);
  if (current && !is_strict_enough) return status_of(audited.overall());
  return current ? exit_status::holds : exit_status::violation;
}

}  // namespace

command prove_command() {
  const auto arguments = std::make_shared<prove_arguments>();
  return {
      .name = "prove",
      .summary = "Check and audit the models, and write or confirm the ledger of proofs",
      .example = "prove --out docs/proofs",
      .parameters =
          {
              filters_parameter(arguments->filters),
              text("--out", "DIR", "Write the ledger there", arguments->out),
              text("--check", "DIR", "Fail unless the ledger there is up to date",
                   arguments->check),
              flag("--strict", "Also fail if a site is removable or unreached", arguments->strict),
              text("--fencepost-ledger", "URL",
                   "Where links find Fencepost's own ledger (default: its copy on this machine)",
                   arguments->fencepost_ledger),
              memory_model_parameter(arguments->settings.memory_model),
              arguments->assumed.x86_parameter(),
              arguments->assumed.tolerate_parameter(),
              reductions_parameter(arguments->settings.reductions),
              time_limit_parameter(arguments->settings.time_limit),
              jobs_parameter(arguments->settings.jobs),
              flag("--verbose", "Also print each engine's verdict on each model",
                   arguments->verbose),
          },
      .run = [arguments](const std::string& program) { return run_prove(*arguments, program); }};
}

}  // namespace fencepost::cli
