// The command line of fencepost-collector. The collector itself begins in cycle.cpp.
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <system_error>

#include <CLI/CLI.hpp>

#include "check.hpp"
#include "run.hpp"

namespace collector {
namespace {

constexpr int exit_damaged = 1;
constexpr int exit_usage = 2;
constexpr int most_seconds = 1'000'000;

std::atomic<bool> interrupted{false};

struct request {
  settings options;
  double seconds = 0;
  bool inspectable = false;
};

void describe_options(CLI::App& app, request& asked) {
  app.add_option("--seconds", asked.seconds, "How long to run; the last cycle is finished")
      ->required();
  app.add_option("--threads", asked.options.mutators, "Mutators, beside two collector workers")
      ->check(CLI::Range(1, 64))
      ->capture_default_str();
  app.add_option("--heap-mb", asked.options.heap_mb, "In MiB; 16, or more if the threads need it")
      ->check(CLI::Range(1, 4096));
  app.add_option("--record", asked.options.recording, "Write a JDK Flight Recorder file")
      ->type_name("FILE")
      ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
  app.add_flag("--allow-inspect", asked.inspectable,
               "Let this user's other processes read this one, where Yama forbids that");
  app.add_flag("--disable-slow-path", asked.options.slow_path_disabled,
               "Break the mutators' load barrier, to see the heap check fail");
  app.set_version_flag("--version", "fencepost-collector " FENCEPOST_VERSION);
  app.footer(
      "Example:\n"
      "  fencepost-collector --seconds 3 --threads 4 --heap-mb 32 --record gc.jfr\n"
      "  jfr summary gc.jfr\n\n"
      "Exit status: 0 the heap stayed intact, 1 it did not, 2 bad usage or another error.");
}

// EINVAL means that the kernel has no Yama, and so nothing to lift.
void allow_any_tracer() {
  if (prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0) != 0 && errno != EINVAL) {
    throw std::system_error(errno, std::generic_category(), "--allow-inspect");
  }
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0 || fcntl(STDOUT_FILENO, F_GETFD) < 0) {
    throw std::runtime_error("cannot write to standard output");
  }
}

void print_summary(runtime& shared) {
  const statistics& counted = shared.counted;
  const auto count = [](const char* name, std::uint64_t value) {
    std::printf("%s: %" PRIu64 "\n", name, value);
  };
  const auto time = [](const char* name, const tally& nanoseconds) {
    std::printf("%s: %.3f s\n", name, static_cast<double>(nanoseconds.total()) / 1e9);
  };
  count("cycles", counted.cycles.total());
  count("objects checked", counted.objects_checked.total());
  count("bytes allocated", counted.bytes_allocated.total());
  count("bytes moved", counted.bytes_moved.total());
  count("bytes moved by mutators", counted.bytes_moved_by_mutators.total());
  time("time paced", counted.nanoseconds_paced);
  time("time stalled", counted.nanoseconds_stalled);
  if (shared.events) count("events lost", shared.events->recorder.lost().events);
  std::puts("OK: every reachable object was intact after every cycle");
}

void carry_out(const request& asked) {
  if (!(asked.seconds > 0 && asked.seconds <= most_seconds)) {
    throw std::invalid_argument("--seconds must be above 0 and at most " +
                                std::to_string(most_seconds));
  }
  if (asked.inspectable) allow_any_tracer();
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = true; });
  // A file past its size limit then gives an error that names it.
  std::signal(SIGXFSZ, SIG_IGN);
  // If standard output were closed, the recording would take its descriptor.
  flush_output();

  runtime shared(asked.options);
  // The table is published by now, so whoever reads this line may inspect the process.
  std::printf("pid: %d\n", getpid());
  flush_output();

  const auto deadline = fencepost::clock::now() + std::chrono::duration<double>(asked.seconds);
  run(shared, [&] { return interrupted || fencepost::clock::now() >= deadline; });
  print_summary(shared);
}

int run_command_line(int argc, char** argv) {
  request asked;
  CLI::App app("A small concurrent collector, built from Fencepost's primitives.",
               "fencepost-collector");
  describe_options(app, asked);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? EXIT_SUCCESS : exit_usage;
  }
  if (app.count("--heap-mb") == 0) {
    asked.options.heap_mb = std::max(asked.options.heap_mb, asked.options.least_heap_mb());
  }
  carry_out(asked);
  return EXIT_SUCCESS;
}

}  // namespace

void heap_check_failed(const char* fault, std::uint64_t offset) {
  static std::mutex first_only;
  first_only.lock();
  std::fprintf(stderr, "fencepost-collector: heap check failed: %s, at offset %#" PRIx64 "\n",
               fault, offset);
  std::_Exit(exit_damaged);
}

}  // namespace collector

// AddressSanitizer holds back 256 MiB of freed memory by default, which looks like a leak for as
// long as it fills. This much still covers a whole heap of the default size.
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=16"; }

int main(int argc, char** argv) {
  try {
    const int status = collector::run_command_line(argc, argv);
    collector::flush_output();
    return status;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fencepost-collector: %s\n", error.what());
    return collector::exit_usage;
  }
}
