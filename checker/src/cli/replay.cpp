#include <algorithm>
#include <cstdio>
#include <iostream>
#include <memory>

#include <fmt/format.h>

#include <fencepost/report.hpp>

#include "cli/command.hpp"
#include "cli/selection.hpp"
#include "cli/terminal.hpp"
#include "process/guard.hpp"
#include "report/memory_models.hpp"
#include "report/suggestions.hpp"
#include "report/text.hpp"
#include "report/token.hpp"

namespace fencepost::cli {
namespace {

struct replay_arguments {
  std::string token;
  std::string format = "text";
  bool every_step = false;
  bool no_places = false;
};

// Options that judge a whole search say nothing about one execution, and are left out.
model model_to_replay(const std::string& name) {
  for (model& each : select_models({})) {
    if (each.name != name) continue;
    each.options.must_reach.clear();
    each.options.expect = {};
    return std::move(each);
  }
  throw usage_error(
      fmt::format("the replay token is stale: this program has no model named '{}'", name));
}

std::string render_failure(const failure& failed, const std::string& format,
                           const report_options& options) {
  if (format == "dot") return to_dot(failed, options);
  return format == "mermaid" ? to_mermaid(failed, options) : to_text(failed, options);
}

exit_status run_replay(replay_arguments arguments, const std::string& program) {
  if (arguments.token == "-") std::cin >> arguments.token;
  const detail::replay_request request = detail::decode_token(arguments.token);
  const model replayed = model_to_replay(request.model);

  reserve_standard_output();
  const result found = detail::explore_guarded(
      replayed,
      {.engine = request.engine, .overrides = request.overrides, .schedule = request.schedule});
  std::fflush(stdout);

  const std::string title =
      fmt::format("{} ({})", detail::printable(replayed.name), to_string(request.engine));
  if (found.failure) {
    if (arguments.format == "text") {
      print(fmt::format("--- {}: failed\n", title));
      if (found.memory_model) {
        print(fmt::format("under the memory model {}\n", to_string(*found.memory_model)));
      }
      if (!found.assumptions.empty()) print(detail::assumed_sentence(found.assumptions) + '\n');
      for (const auto& [site, order] : request.overrides) {
        print(fmt::format("with {} as {} in place of {}\n", detail::printable(site.name),
                          to_string(order), to_string(site.order)));
      }
    }
    print(render_failure(
        *found.failure, arguments.format,
        {.places = !arguments.no_places, .every_step = arguments.every_step, .program = program}));
    return exit_status::violation;
  }
  throw usage_error(fmt::format("the replay token is stale: {}: {}; run {} again", title,
                                found.ok && found.verdict != verdict::skipped
                                    ? "that execution no longer fails"
                                    : found.message,
                                detail::mention_of("check")));
}

}  // namespace

command replay_command() {
  const auto arguments = std::make_shared<replay_arguments>();
  return {
      .name = "replay",
      .summary = "Run one failing execution again, in this process, and print it",
      .example = "replay fp1-... --format mermaid",
      .parameters =
          {
              required(text("TOKEN", "",
                            "As `check` printed it, or - to read it from standard input",
                            arguments->token)),
              choice("--format", {"text", "dot", "mermaid"},
                     "The form of the trace (default: text)", arguments->format),
              flag("--every-step", "Show every step, in the order in which they ran",
                   arguments->every_step),
              flag("--no-places", "Leave out files and lines", arguments->no_places),
          },
      .run = [arguments](const std::string& program) { return run_replay(*arguments, program); }};
}

}  // namespace fencepost::cli
