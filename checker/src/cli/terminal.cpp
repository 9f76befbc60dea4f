#include "cli/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <string>

#include <fmt/format.h>

#include "platform/process.hpp"
#include "process/descriptor.hpp"
#include "process/guard.hpp"
#include "report/text.hpp"

namespace fencepost::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";
constexpr std::chrono::milliseconds progress_interval{200};

int report_output = STDOUT_FILENO;
bool progress_is_showing = false;

void erase_progress() {
  if (std::exchange(progress_is_showing, false)) detail::write_all(STDERR_FILENO, erase_line);
}

std::string progress_text(const detail::batch_progress& progress) {
  const auto executions = static_cast<double>(progress.executions);
  std::string line = fmt::format("[{}/{}] {}", progress.finished, progress.total,
                                 detail::counted(progress.executions, "execution"));
  if (progress.fraction > 0 && progress.executions > 0) {
    line += fmt::format(" of about {:.2g}", executions / progress.fraction);
  }
  if (progress.seconds > 0) {
    line += fmt::format(
        ", {}/s", detail::with_commas(static_cast<std::uint64_t>(executions / progress.seconds)));
  }
  return line + fmt::format(": {} ({})", detail::printable(progress.job->searched->name),
                            to_string(progress.job->search.engine));
}

// A line that wrapped could not be erased.
std::size_t usable_columns() {
  return detail::platform::terminal_columns(STDERR_FILENO).value_or(80) - 1;
}

}  // namespace

void print(std::string_view text) {
  erase_progress();
  detail::succeeded(detail::write_all(report_output, text) ? 0 : -1,
                    "cannot write to standard output");
}

void print_error(std::string_view text) {
  erase_progress();
  detail::write_all(STDERR_FILENO, text);
}

std::string standard_output_path() { return fmt::format("/proc/self/fd/{}", report_output); }

void reserve_standard_output() {
  report_output = detail::succeeded(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3),
                                    "cannot write to standard output");
  detail::divert_model_output(STDERR_FILENO);
}

void show_progress(const detail::batch_progress& progress) {
  static const bool on_terminal = isatty(STDERR_FILENO) != 0;
  static auto last_shown = std::chrono::steady_clock::now();
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal || now - last_shown < progress_interval) return;
  last_shown = now;
  progress_is_showing = true;
  detail::write_all(STDERR_FILENO,
                    fmt::format("{}{:.{}}", erase_line, progress_text(progress), usable_columns()));
}

}  // namespace fencepost::cli
