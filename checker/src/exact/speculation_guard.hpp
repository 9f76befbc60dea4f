// Stops a thread that crashes, or never comes back, in a run whose errors are ignored.
//
// While it exists it handles the fatal signals and SIGVTALRM. In any other run it passes a fatal
// signal on to the handler that it replaced.
#pragma once

#include <array>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <optional>
#include <vector>

#include "exact/failures.hpp"
#include "platform/cpu_timer.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail::exact {

class speculation_guard {
 public:
  // Throws std::system_error.
  speculation_guard(model_run& model, failure_log& failures);
  speculation_guard(const speculation_guard&) = delete;
  speculation_guard& operator=(const speculation_guard&) = delete;
  ~speculation_guard();

  // A thread is stopped once the run has used `limit` of processor time.
  void begin_run(std::chrono::nanoseconds limit);
  thread_set faulted() const { return faulted_; }
  bool has_timed_out() const { return timed_out_ != 0; }

 private:
  static constexpr std::array handled{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGVTALRM};

  static void on_signal(int number, siginfo_t* info, void* context);
  void pass_on(int number, siginfo_t* info, void* context) const;

  model_run& model_;
  failure_log& failures_;
  volatile std::sig_atomic_t most_ticks_ = 0;
  volatile std::sig_atomic_t ticks_ = 0;
  volatile std::sig_atomic_t timed_out_ = 0;
  thread_set faulted_ = 0;
  std::array<struct sigaction, handled.size()> replaced_{};
  std::vector<std::byte> signal_stack_;  // unless the process has one already
  std::optional<platform::cpu_timer> timer_;
};

}  // namespace fencepost::detail::exact
