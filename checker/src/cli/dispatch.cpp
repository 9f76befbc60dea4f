// The only file that knows CLI11.
#include <algorithm>
#include <exception>
#include <filesystem>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "report/text.hpp"

namespace fencepost::cli {
namespace {

void declare(CLI::App& parser, const parameter& declared) {
  if (declared.name.starts_with('-') && declared.value_name.empty()) {
    parser
        .add_flag_callback(
            declared.name, [&declared] { declared.accept(""); }, declared.help)
        ->disable_flag_override();
    return;
  }
  const auto accept_all = [&declared](const CLI::results_t& values) {
    for (const std::string& value : values) declared.accept(value);
    return true;
  };
  CLI::Option* const option = parser.add_option(declared.name, accept_all, declared.help);
  option->type_name(declared.value_name)->required(declared.required);
  if (!declared.repeated) return;
  if (declared.name.starts_with('-')) {
    option->take_all();
  } else {
    option->expected(1, -1)->allow_extra_args();
  }
}

// Declaring every parameter would take longer than a small search does.
void declare(CLI::App& parser, const std::vector<command>& commands,
             std::span<const char* const> words) {
  const std::string& name = parser.get_name();
  std::string examples = "Examples:\n";
  for (const command& each : commands) {
    CLI::App* const subcommand = parser.add_subcommand(each.name, each.summary)->group("Commands");
    if (std::ranges::count(words, each.name) != 0) {
      for (const parameter& declared : each.parameters) declare(*subcommand, declared);
    }
    subcommand->footer(fmt::format("Example:\n  {} {}", name, each.example));
    examples += fmt::format("  {} {}\n", name, each.example);
  }
  parser.footer(examples +
                "\nExit status: 0 everything holds, 1 a violation, 2 bad usage or input, "
                "3 inconclusive.");
  parser.set_version_flag("--version", "fencepost " FENCEPOST_VERSION);
  parser.require_subcommand(0, 1);
  parser.get_formatter()->label("SUBCOMMAND", "COMMAND");
}

exit_status parse_and_run(const std::vector<command>& commands, int argc, const char* const* argv) {
  CLI::App parser("Checks every execution of small concurrent programs under the C++ memory model.",
                  std::filesystem::path(argv[0]).filename());
  declare(parser, commands, {argv, static_cast<std::size_t>(argc)});
  try {
    parser.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    print(std::string(version.what()) + '\n');
    return exit_status::holds;
  } catch (const CLI::CallForHelp&) {
    print(parser.help());
    return exit_status::holds;
  } catch (const CLI::ParseError& error) {
    throw usage_error(fmt::format("{} (see --help)", error.what()));
  }
  std::vector<std::string> names;
  for (const command& each : commands) {
    if (parser.got_subcommand(each.name)) return each.run(argv[0]);
    names.push_back(each.name);
  }
  throw usage_error(fmt::format("name a command: {} (see --help)", fmt::join(names, ", ")));
}

}  // namespace

exit_status dispatch(const std::vector<command>& commands, int argc, const char* const* argv) {
  try {
    return parse_and_run(commands, argc, argv);
  } catch (const std::exception& error) {
    print_error("error: " + detail::printable_lines(error.what(), "  "));
    return exit_status::bad_input;
  }
}

}  // namespace fencepost::cli
