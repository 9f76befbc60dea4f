#include "process/guard.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>

#include <fmt/format.h>

#include "platform/loaded_objects.hpp"
#include "platform/signals.hpp"
#include "process/descriptor.hpp"
#include "report/token.hpp"
#include "runtime/failure_notice.hpp"
#include "runtime/model_run.hpp"

namespace fencepost::detail {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};

// Engines build the trace on this stack, and reading debug information takes a deep one.
constexpr std::size_t signal_stack_size = std::size_t{1} << 20;

struct guard_state {
  const search_monitor* monitor = nullptr;
  bool giving_up = false;
  // While a handler walks the model's stack, which may be damaged: what it was about to report.
  const char* pending_summary = nullptr;
};
guard_state guard;

[[noreturn]] void die_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
  leave_process(128 + number);
}

bool is_in_program(void* code) {
  const auto found = platform::object_holding(reinterpret_cast<std::uintptr_t>(code));
  const auto own = platform::object_holding(reinterpret_cast<std::uintptr_t>(&guard));
  return found && own && found->start == own->start;
}

// The innermost frame from `start` outwards that is the program's own, since a fault inside memcpy
// or abort is its caller's. `start` is an address at which a frame resumes.
place program_frame(std::uintptr_t start) {
  std::array<void*, 48> room{};
  const std::span<void*> frames = platform::unwind_stack(room);
  const auto end = frames.end();
  const auto first = std::find_if(frames.begin(), end, [&](void* frame) {
    return reinterpret_cast<std::uintptr_t>(frame) == start;
  });
  const auto own = std::find_if(first, end, is_in_program);
  if (own == end) return nowhere;
  // A place is a return address, one past its instruction; an interrupted frame's is exact.
  return {nullptr, reinterpret_cast<std::uintptr_t>(*own) + (own == first ? 1 : 0)};
}

const char* summary_of(int number, const siginfo_t& info) {
  const bool fault = info.si_code > 0;
  switch (number) {
    case SIGSEGV:
      if (fault && model_memory::is_stack_guard(info.si_addr)) {
        return "stack overflow: a thread needs more than .stack_size";
      }
      return "segmentation fault (SIGSEGV)";
    case SIGBUS:
      return "bus error (SIGBUS)";
    case SIGILL:
      return "illegal instruction (SIGILL)";
    case SIGFPE:
      return "arithmetic error (SIGFPE)";
    case SIGABRT:
      return "abort() was called (SIGABRT)";
    case SIGTRAP:
      return "trap (SIGTRAP)";
    default:
      return "bad system call (SIGSYS)";
  }
}

// Leaves by a jump. That is why the handlers block no signal: none would be unblocked.
void on_fatal_signal(int number, siginfo_t* info, void* context) {
  model_run* const run = running_model();
  if (run == nullptr || guard.giving_up) die_by(number);
  place where = nowhere;
  if (guard.pending_summary == nullptr) {
    const ordinary_heap heap;
    guard.pending_summary = summary_of(number, *info);
    where = program_frame(platform::interrupted_at(context));
  }
  run->fail(failure_kind::crash, std::exchange(guard.pending_summary, nullptr), where);
}

// Outside the model's code it does nothing; the parent sends the signal again.
void on_give_up_signal(int /*number*/, siginfo_t* /*info*/, void* /*context*/) {
  static const std::array reasons{give_up_reason(false), give_up_reason(true)};
  model_run* const run = running_model();
  if (run == nullptr || guard.monitor == nullptr || has_given_notice()) return;
  if (std::exchange(guard.giving_up, true)) return;
  run->give_up(reasons[guard.monitor->stop ? 1 : 0]);
}

void on_terminate() {
  if (model_run* const run = running_model()) {
    run->fail(failure_kind::crash, "std::terminate was called, as when an exception meets noexcept",
              nowhere);
  }
  die_by(SIGABRT);
}

void handle_signal(int number, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  succeeded(sigaction(number, &action, nullptr), "cannot handle signals");
  sigset_t only{};
  sigaddset(&only, number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
}

void install_guard(const search_monitor* monitor) {
  static std::array<std::byte, signal_stack_size> signal_stack;
  const stack_t alternate{
      .ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  succeeded(sigaltstack(&alternate, nullptr), "cannot set up a signal stack");
  guard = {.monitor = monitor};
  for (const int number : fatal_signals) handle_signal(number, on_fatal_signal);
  if (keep_watching_code != nullptr) keep_watching_code();
  on_give_up_signal(0, nullptr, nullptr);  // makes its strings now, when allocating is safe
  if (monitor != nullptr) handle_signal(give_up_signal, on_give_up_signal);
  std::set_terminate(on_terminate);
}

}  // namespace

std::string give_up_reason(bool out_of_time) {
  return out_of_time
             ? "the time limit expired while a thread was running and never reached the checker"
             : "a thread never reached the checker: it is in an endless loop or blocked in a real "
               "call";
}

std::string describe_signal(int number) {
  return fmt::format("signal {} ({})", number, strsignal(number));
}

result explore_guarded(const model& searched, const search_options& search) {
  install_guard(search.monitor);
  result found = explore(searched.body, searched.options, search);
  if (found.failure && !searched.name.empty()) {
    found.failure->replay =
        encode_token({search.engine, searched.name, search.overrides, found.failure->schedule});
  }
  if (amend_result != nullptr) amend_result(found);
  return found;
}

void divert_model_output(int target) {
  succeeded(dup2(target, STDOUT_FILENO), "cannot redirect standard output");
  // Left to itself, stdio would take its buffer from the heap of the first execution to print.
  static std::array<char, BUFSIZ> buffer;
  setvbuf(stdout, buffer.data(), target == STDERR_FILENO ? _IOLBF : _IOFBF, buffer.size());
}

}  // namespace fencepost::detail
