// The command line of fencepost-stress.
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <iostream>
#include <map>
#include <stdexcept>

#include <CLI/CLI.hpp>

#include "harness.hpp"

// A race ends the run at once, with the same status as any other violation.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name.
extern "C" const char* __tsan_default_options() { return "halt_on_error=1 exitcode=1"; }

namespace fencepost::stress {
namespace {

constexpr int exit_violation = 1;
constexpr int exit_usage = 2;
constexpr int most_threads = 1024;
constexpr int most_seconds = 10'000'000;
// How far past its share a scenario may run before it counts as hung.
constexpr std::chrono::seconds hang_limit{120};

using scenario_body = void (*)(round_context&);
using scenario_map = std::map<std::string, scenario_body>;
using real_seconds = std::chrono::duration<double>;

struct run_settings {
  std::vector<std::string> filters;
  double seconds = 10;
  int threads = std::clamp(2 * static_cast<int>(std::thread::hardware_concurrency()), 6, 64);
  std::uint64_t seed = std::random_device{}();
  bool list = false;
};

scenario_map& registered_scenarios() {
  static scenario_map all;
  return all;
}

scenario_map matching_scenarios(const std::vector<std::string>& filters) {
  if (filters.empty()) return registered_scenarios();
  scenario_map chosen;
  for (const std::string& filter : filters) {
    bool matched = false;
    for (const auto& entry : registered_scenarios()) {
      if (fnmatch(filter.c_str(), entry.first.c_str(), 0) != 0) continue;
      chosen.insert(entry);
      matched = true;
    }
    if (!matched) {
      throw std::invalid_argument("no scenario matches '" + filter + "'; --list names them all");
    }
  }
  return chosen;
}

// Every scenario starts from the same seed, so that a filter does not change its choices.
std::uint64_t repeat_rounds(scenario_body body, const run_settings& settings, real_seconds share) {
  const auto start = std::chrono::steady_clock::now();
  dice seeds(settings.seed);
  std::uint64_t rounds = 0;
  do {
    round_context round(settings.threads, seeds.random());
    body(round);
    ++rounds;
  } while (std::chrono::steady_clock::now() - start < share);
  return rounds;
}

std::uint64_t run_watched(scenario_body body, const run_settings& settings, real_seconds share) {
  auto rounds = std::async(std::launch::async, repeat_rounds, body, settings, share);
  if (rounds.wait_for(share + hang_limit) == std::future_status::timeout) {
    fail("a round has not ended after " + std::to_string(hang_limit.count()) + " seconds");
  }
  try {
    return rounds.get();
  } catch (const std::exception& error) {
    fail(std::string("uncaught exception: ") + error.what());
  }
}

void flush_output() {
  if (!std::cout.flush()) throw std::runtime_error("cannot write to standard output");
}

void run_scenarios(const scenario_map& chosen, const run_settings& settings) {
  std::cout << "seed " << settings.seed << ", " << settings.threads << " threads, "
            << settings.seconds << " seconds\n";
  const real_seconds share(settings.seconds / static_cast<double>(chosen.size()));
  for (const auto& [name, body] : chosen) {
    // The name goes out first, so that it stands above a sanitizer's report.
    std::cout << name << ": ";
    flush_output();
    const std::uint64_t rounds = run_watched(body, settings, share);
    std::cout << "ok, " << rounds << (rounds == 1 ? " round\n" : " rounds\n");
  }
}

// CLI11's own conversion wraps a negative number and saturates a large one.
std::uint64_t parse_seed(const std::string& text) {
  std::uint64_t seed = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, seed);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    throw CLI::ValidationError("--seed", "'" + text + "' is not a whole number below 2^64");
  }
  return seed;
}

void describe_options(CLI::App& app, run_settings& settings) {
  app.add_option("FILTER", settings.filters, "Globs on scenario names; all of them by default");
  app.add_option("--seconds", settings.seconds, "Total time, shared among the scenarios")
      ->capture_default_str();
  app.add_option("--threads", settings.threads, "Twice the cores by default, from 6 to 64")
      ->check(CLI::Range(2, most_threads));
  app.add_option_function<std::string>(
         "--seed", [&](const std::string& text) { settings.seed = parse_seed(text); },
         "Repeats a run's random choices, though not its schedule")
      ->type_name("UINT");
  app.add_flag("--list", settings.list, "Name the scenarios and run none");
#ifdef FENCEPOST_VERSION  // ci/mutate compiles this file without CMake
  app.set_version_flag("--version", "fencepost-stress " FENCEPOST_VERSION);
#endif
  app.footer(
      "Example:\n  fencepost-stress 'pacer.*' 'bitmap.*' --seconds 30 --threads 8 --seed 42\n\n"
      "Exit status: 0 everything held, 1 a violation, 2 bad usage or lost output.");
}

int run_command_line(int argc, char** argv) {
  run_settings settings;
  CLI::App app("Runs Fencepost's primitives on real threads.", "fencepost-stress");
  describe_options(app, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : exit_usage;
  }
  if (!(settings.seconds > 0 && settings.seconds <= most_seconds)) {
    throw std::invalid_argument("--seconds must be above 0 and at most " +
                                std::to_string(most_seconds));
  }
  const scenario_map chosen = matching_scenarios(settings.filters);
  if (chosen.empty()) throw std::invalid_argument("this build has no scenarios");
  if (settings.list) {
    for (const auto& entry : chosen) std::cout << entry.first << '\n';
  } else {
    run_scenarios(chosen, settings);
  }
  return EXIT_SUCCESS;
}

}  // namespace

registration::registration(const char* name, void (*body)(round_context&)) {
  if (registered_scenarios().emplace(name, body).second) return;
  std::fprintf(stderr, "fencepost-stress: two scenarios are named %s\n", name);
  std::_Exit(exit_usage);
}

void fail(std::string_view message, const char* file, int line) {
  std::fprintf(stderr, "FAILED\n%s:%d: %s\n", file, line, std::string(message).c_str());
  std::_Exit(exit_violation);
}

void cannot_start_thread(const std::system_error& cause) {
  std::fprintf(stderr, "\nfencepost-stress: cannot start a thread (%s); lower --threads\n",
               cause.what());
  std::_Exit(exit_usage);
}

}  // namespace fencepost::stress

int main(int argc, char** argv) {
  try {
    const int status = fencepost::stress::run_command_line(argc, argv);
    fencepost::stress::flush_output();
    return status;
  } catch (const std::exception& error) {
    std::cerr << "fencepost-stress: " << error.what() << '\n';
    return fencepost::stress::exit_usage;
  }
}
