#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "litmus/answer.hpp"
#include "litmus/json_report.hpp"
#include "litmus/report.hpp"
#include "litmus/syntax/parser.hpp"
#include "report/text.hpp"

namespace fencepost::cli {
namespace {

struct litmus_arguments {
  std::vector<std::string> files;
  std::string engine_name = "rc11";
  std::optional<fencepost::memory_model> memory_model;
  litmus::run_options options;
  bool json = false;
};

// Stops just past the largest size that the parser takes, as the file may be endless.
std::string read_litmus_file(const std::string& path) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  std::string text;
  std::array<char, 4096> piece{};
  while (file && text.size() <= litmus::max_file_size) {
    const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get());
    if (size == 0) break;
    text.append(piece.data(), size);
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw litmus::bad_test(0, "cannot be read: " + std::generic_category().message(errno));
  }
  return text;
}

void print_refusal(const std::string& path, const litmus::bad_test& error) {
  const std::string place = error.line() > 0 ? fmt::format("{}:{}", path, error.line()) : path;
  print_error(fmt::format("error: {}: {}\n", detail::printable(place), error.what()));
}

exit_status run_litmus(litmus_arguments arguments) {
  arguments.options.engine = arguments.engine_name == "rc11" ? engine::rc11 : engine::relacy;
  if (arguments.options.engine == engine::relacy &&
      arguments.memory_model == memory_model::rc11_lb) {
    throw usage_error(
        "--memory-model rc11-lb needs the rc11 engine: Relacy never lets a store overtake a load");
  }
  if (arguments.memory_model) arguments.options.memory_model = *arguments.memory_model;
  litmus::json_report report;
  bool conclusive = true;
  for (const std::string& path : arguments.files) {
    try {
      const litmus::test asked = litmus::parse(read_litmus_file(path));
      const litmus::answer found = litmus::run(asked, path, arguments.options);
      conclusive = conclusive && found.conclusive();
      if (arguments.json) {
        report.add(path, asked, found);
      } else {
        print(litmus::text_report(asked, found));
      }
    } catch (const litmus::bad_test& error) {
      print_refusal(path, error);
      report.add(path, error);
    }
  }
  if (arguments.json) print(report.text());
  if (report.has_errors()) return exit_status::bad_input;
  return conclusive ? exit_status::holds : exit_status::inconclusive;
}

}  // namespace

command litmus_command() {
  const auto arguments = std::make_shared<litmus_arguments>();
  return {.name = "litmus",
          .summary = "Run tests in herd7's C litmus format",
          .example = "litmus MP.litmus SB.litmus --engine relacy",
          .parameters =
              {
                  required(texts("FILE", "The litmus files", arguments->files)),
                  choice("--engine", {"rc11", "relacy"}, "The engine to run (default: rc11)",
                         arguments->engine_name),
                  memory_model_parameter(arguments->memory_model, "rc11, as in herd7"),
                  time_limit_parameter(arguments->options.time_limit),
                  number("--unroll", "N", "How often a loop's body may run (default: 2)", 0,
                         litmus::max_unroll, arguments->options.unroll),
                  flag("--json", "Print one JSON object instead of text", arguments->json),
              },
          .run = [arguments](const std::string& /*program*/) { return run_litmus(*arguments); }};
}

}  // namespace fencepost::cli
