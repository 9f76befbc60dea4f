// The command line of fencepost-inspect.
#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <iostream>
#include <limits>

#include <CLI/CLI.hpp>

#include "report.hpp"
#include "target.hpp"

namespace fencepost::inspect {
namespace {

constexpr int exit_error = 2;
constexpr int exit_incomplete = 3;
constexpr double longest_wait = 3600;

struct command {
  std::string target;
  std::string executable;
  double wait_seconds = process_options{}.patience.count();
  bool pause = false;
  bool json = false;
  questions asked;

  bool names_process() const {
    return !target.empty() && target.find_first_not_of("0123456789") == std::string::npos;
  }
};

// CLI11's own conversion wraps a negative number, and takes a leading zero for octal.
std::optional<std::uint64_t> parse_number(std::string_view text) {
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  if (is_hex) text.remove_prefix(2);
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value, is_hex ? 16 : 10);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

std::uint64_t parse_address(const std::string& option, const std::string& text) {
  if (const auto value = parse_number(text)) return *value;
  throw CLI::ValidationError(option,
                             "'" + text + "' is not a number below 2^64, such as 0x7f00 or 4096");
}

std::optional<colour> parse_colour(const std::string& option, const std::string& text) {
  for (const colour each : {colour::white, colour::black, colour::grey, colour::invalid}) {
    if (text == word_for(each)) return each;
  }
  if (text == "gray") return colour::grey;
  if (text == "set") return std::nullopt;
  throw CLI::ValidationError(option, "'" + text + "' is not white, grey, black, invalid or set");
}

// Each use of the option is parsed as it comes, so that answers keep the order of the questions.
void add_mark_option(CLI::App& app, questions& asked, mark_question question,
                     const std::string& help) {
  const std::string option = "--" + std::string(word_for(question));
  const bool takes_colour = question != mark_question::colour_at;
  const bool takes_address = question != mark_question::first;
  const int count = takes_colour && takes_address ? 2 : 1;
  const auto add = [=, &asked](const CLI::results_t& words) {
    if (std::ssize(words) != count) return false;
    asked.marks.push_back({question, takes_address ? parse_address(option, words.back()) : 0,
                           takes_colour ? parse_colour(option, words.front()) : std::nullopt});
    return true;
  };
  app.add_option(option, add, help)
      ->type_name(count == 2     ? "COLOUR ADDRESS"
                  : takes_colour ? "COLOUR"
                                 : "ADDRESS")
      ->type_size(count)
      ->trigger_on_parse();
}

void describe_options(CLI::App& app, command& given) {
  questions& asked = given.asked;
  app.add_option("TARGET", given.target, "A process ID, or the path of a core file")->required();
  app.add_option_function<std::string>(
         "--pointer",
         [&](const std::string& text) {
           asked.pointers.push_back(parse_address("--pointer", text));
         },
         "Decode a coloured pointer")
      ->type_name("VALUE")
      ->trigger_on_parse();
  add_mark_option(app, asked, mark_question::colour_at, "The colour of the object there");
  add_mark_option(app, asked, mark_question::first, "The lowest mark of that colour");
  add_mark_option(app, asked, mark_question::next, "The nearest such mark above the address");
  add_mark_option(app, asked, mark_question::previous, "The nearest such mark below the address");
  app.add_option_function<std::string>(
         "--set-mark",
         [&](const std::string& text) { asked.set_mark = parse_address("--set-mark", text); },
         "Set the mark bit of the object there, in a stopped process")
      ->type_name("ADDRESS");
  app.add_option("--bitmap", asked.bitmap, "The bitmap to ask, if there are several")
      ->type_name("NAME");
  app.add_flag("--json", given.json, "Print one JSON object");
  app.add_option("--wait", given.wait_seconds, "How long to try for a moment between flips")
      ->type_name("SECONDS")
      ->capture_default_str();
  app.add_flag("--pause", given.pause, "Stop the process while reading it");
  app.add_option("--executable", given.executable, "A core's executable, if it has moved")
      ->type_name("FILE");
  app.set_version_flag("--version", "fencepost-inspect " FENCEPOST_VERSION);
  app.footer(
      "COLOUR is white, grey, black, invalid, or set for any set bit. Questions may be "
      "repeated.\n\n"
      "Example:\n  fencepost-inspect 4242 --pointer 0x100000001040 --next grey 0x7f0000001000\n"
      "  fencepost-inspect core.4242 --json\n\n"
      "Exit status: 0 everything was read, 2 bad usage or a target that cannot be inspected,\n"
      "3 something was unavailable or in mid-flip.");
}

target open_target(const command& given) {
  if (!given.names_process()) {
    if (given.pause) throw inspect_error("--pause is for a process, not a core file");
    if (given.asked.set_mark) {
      throw inspect_error("--set-mark is for a stopped process, not a core file");
    }
    return open_core(given.target, given.executable);
  }
  if (!given.executable.empty())
    throw inspect_error("--executable is for a core file, not a process");
  const std::optional<std::uint64_t> pid = parse_number(given.target);
  if (!pid || *pid > std::numeric_limits<pid_t>::max())
    throw inspect_error("there is no such process");
  return open_process(static_cast<pid_t>(*pid), {std::chrono::duration<double>(given.wait_seconds),
                                                 given.pause, given.asked.set_mark.has_value()});
}

// The target is let go before anything is printed, so a full pipe cannot keep it paused.
findings examine_target(const command& given) {
  try {
    const target opened = open_target(given);
    return examine(*opened.memory, opened.anchor_address, given.asked);
  } catch (const inspect_error& error) {
    throw inspect_error((given.names_process() ? "process " : "") + given.target + ": " +
                        error.what());
  }
}

void flush_output() {
  if (!std::cout.flush()) throw inspect_error("cannot write to standard output");
}

int run_command_line(int argc, char** argv) {
  command given;
  CLI::App app("Reads the globals and bitmaps that a runtime exports, from outside it.",
               "fencepost-inspect");
  describe_options(app, given);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) != 0) return exit_error;
    flush_output();
    return EXIT_SUCCESS;
  }
  if (!(given.wait_seconds >= 0 && given.wait_seconds <= longest_wait)) {
    throw inspect_error("--wait must be from 0 to 3600 seconds");
  }
  const findings found = examine_target(given);
  std::cout << (given.json ? as_json(found) : as_text(found));
  flush_output();
  if (found.is_complete()) return EXIT_SUCCESS;
  const auto in_flip = [](const global_value& each) {
    return each.status == read_status::mid_flip;
  };
  if (given.names_process() && !given.pause &&
      std::any_of(found.globals.begin(), found.globals.end(), in_flip)) {
    std::cerr
        << "fencepost-inspect: a flip overlapped every attempt; try --pause or a longer --wait\n";
  }
  return exit_incomplete;
}

}  // namespace
}  // namespace fencepost::inspect

int main(int argc, char** argv) {
  try {
    return fencepost::inspect::run_command_line(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "fencepost-inspect: " << fencepost::inspect::printable(error.what()) << '\n';
    return fencepost::inspect::exit_error;
  }
}
