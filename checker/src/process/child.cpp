#include "process/child.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include <fmt/format.h>

#include "platform/process.hpp"
#include "process/guard.hpp"
#include "process/transport.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail {
namespace {

constexpr double seconds_from_stop_to_signal = 0.5;
constexpr double seconds_from_signal_to_kill = 2;
// A longer pause between polls means that the run was suspended, which is no model's fault.
constexpr double longest_counted_pause = 1;
// A report runs the failed execution again, slowly. Only a model that does something else on that
// run, and never ends, takes this many times as long as its longest run before.
constexpr double slowest_report = 100;

void isolate_child() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  const int nothing = succeeded(open("/dev/null", O_RDWR), "cannot open /dev/null");
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDERR_FILENO);
  divert_model_output(nothing);
}

result search_in_child(const search_job& job, worker_status& status, part_claims* claims) {
  try {
    isolate_child();
    search_options search = job.search;
    search.monitor = &status.monitor;
    notice_to_watcher = &status.notice;
    std::optional<worker_cores> cores;
    if (claims != nullptr) {
      search.share->cores = &cores.emplace(status, *claims);
      search.share->takes = [&status, claims,
                             &wants = job.search.share->takes](std::uint64_t part) {
        return status.takes(part, !wants || wants(part), *claims);
      };
    }
    return explore_guarded(*job.searched, search);
  } catch (const std::exception& error) {
    return {.engine = job.search.engine,
            .verdict = verdict::incomplete,
            .message = fmt::format("the search could not go on: {}", error.what())};
  }
}

// Nothing may unwind from here into the copy of the parent's frames.
[[noreturn]] void be_child(const search_job& job, worker_status& status, part_claims* claims,
                           int channel, pid_t parent) noexcept {
  platform::die_with_parent();
  if (getppid() != parent) leave_process(1);
  // If the program began with a standard stream closed, the pipe has that stream's number.
  if (channel <= STDERR_FILENO) channel = fcntl(channel, F_DUPFD, STDERR_FILENO + 1);
  const bool sent = write_all(channel, pack(search_in_child(job, status, claims)));
  leave_process(sent ? 0 : 1);
}

}  // namespace

search_child::search_child(search_job job, double stall_seconds, part_claims* claims)
    : job_(std::move(job)), stall_seconds_(stall_seconds) {
  std::array<int, 2> ends{};
  succeeded(platform::open_private_pipe(ends), "cannot make a pipe for a search");
  channel_ = descriptor(ends[0]);
  const descriptor childs_end(ends[1]);
  fcntl(channel_.get(), F_SETFL, O_NONBLOCK);
  const pid_t parent = getpid();
  pid_ = succeeded(fork(), "cannot start a process for a search");
  if (pid_ == 0) be_child(job_, *status_, claims, childs_end.get(), parent);
}

search_child::~search_child() {
  if (pid_ == 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<result> search_child::poll() {
  int status = 0;
  const bool dead = waitpid(pid_, &status, WNOHANG) == pid_;
  if (dead) pid_ = 0;
  const std::size_t received_before = received_.size();
  receive();
  if (dead || channel() < 0) {
    if (std::optional<result> answer = unpack(received_)) return answer;
  }
  lost_ = dead;
  if (lost_) return without_answer(status);
  // A child that is sending its result is left to finish.
  if (received_.size() == received_before) enforce_limits();
  return std::nullopt;
}

void search_child::receive() {
  std::array<char, 16384> block;
  while (channel() >= 0) {
    const ssize_t size = read(channel(), block.data(), block.size());
    if (size < 0) return;
    if (size == 0) channel_ = descriptor();
    received_.append(block.data(), size);
  }
}

void search_child::enforce_limits() {
  const clock::time_point now = clock::now();
  const std::chrono::duration<double> pause = now - std::exchange(last_poll_, now);
  seconds_ += std::min(pause.count(), longest_counted_pause);
  if (!report_began_) longest_run_ = std::max(longest_run_, seconds_ - run_began_);
  if (const std::uint64_t runs = status_->monitor.runs; std::exchange(runs_, runs) != runs)
    run_began_ = seconds_;
  if (status_->notice.is_given) return limit_report();
  report_began_.reset();

  const double limit = job_.search.time_limit;
  if (limit > 0 && seconds_ >= limit) status_->monitor.stop = true;
  const double deadline =
      limit > 0 ? limit + seconds_from_stop_to_signal : run_began_ + stall_seconds_;
  if (!first_signalled_ && seconds_ >= deadline) first_signalled_ = seconds_;
  if (!first_signalled_) return;
  kill(pid_, seconds_ < *first_signalled_ + seconds_from_signal_to_kill ? give_up_signal : SIGKILL);
}

void search_child::limit_report() {
  if (!report_began_) report_began_ = seconds_;
  // A long sample counts as many runs, for as long as it makes progress.
  if (seconds_ - std::max(*report_began_, run_began_) >=
      stall_seconds_ + slowest_report * longest_run_) {
    kill(pid_, SIGKILL);
  }
}

// Never ok, even for a model that expects a crash: the system may have done the killing.
result search_child::without_answer(int status) const {
  result found{
      .engine = job_.search.engine, .executions = status_->monitor.executions, .seconds = seconds_};
  if (found.engine == engine::rc11 && make_instrumented_run != nullptr) found.memory = "all";
  if (const failure_notice& notice = status_->notice; notice.is_given) {
    const std::string summary =
        "the search found this failure, but its process ended before it had written the trace";
    found.verdict = verdict::failed;
    found.failure = failure{.kind = notice.kind, .message = summary, .summary = summary};
    return found;
  }
  if (first_signalled_) {
    found.verdict = verdict::incomplete;
    found.message = give_up_reason(status_->monitor.stop);
    return found;
  }
  const std::string summary =
      WIFSIGNALED(status)
          ? "the search's process was ended by " + describe_signal(WTERMSIG(status))
          : fmt::format("the search's process exited with status {}", WEXITSTATUS(status));
  found.verdict = verdict::failed;
  found.failure = failure{.kind = failure_kind::crash,
                          .message = summary + ", and left no trace to replay",
                          .summary = summary};
  return found;
}

}  // namespace fencepost::detail
