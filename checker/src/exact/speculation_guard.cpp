#include "exact/speculation_guard.hpp"

#include <algorithm>

namespace fencepost::detail::exact {
namespace {

constexpr std::chrono::milliseconds tick_period{20};
constexpr std::size_t own_signal_stack_size = std::size_t{64} << 10;

// One search runs at a time.
constinit speculation_guard* current_guard = nullptr;

}  // namespace

speculation_guard::speculation_guard(model_run& model, failure_log& failures)
    : model_(model), failures_(failures) {
  // Its first signal is a whole period away.
  timer_.emplace(SIGVTALRM, tick_period);
  current_guard = this;
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if ((stack.ss_flags & SS_DISABLE) != 0) {
    signal_stack_.resize(own_signal_stack_size);
    stack = {.ss_sp = signal_stack_.data(), .ss_flags = 0, .ss_size = signal_stack_.size()};
    sigaltstack(&stack, nullptr);
  }
  struct sigaction action {};
  action.sa_sigaction = on_signal;
  // The handler may leave by a jump, which would leave its signal blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  for (std::size_t i = 0; i < handled.size(); ++i) sigaction(handled[i], &action, &replaced_[i]);
}

speculation_guard::~speculation_guard() {
  timer_.reset();
  for (std::size_t i = 0; i < handled.size(); ++i) sigaction(handled[i], &replaced_[i], nullptr);
  if (!signal_stack_.empty()) {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    sigaltstack(&none, nullptr);
  }
  current_guard = nullptr;
}

void speculation_guard::begin_run(std::chrono::nanoseconds limit) {
  most_ticks_ = static_cast<int>(limit / tick_period) + 1;
  ticks_ = 0;
  faulted_ = 0;
}

void speculation_guard::on_signal(int number, siginfo_t* info, void* context) {
  speculation_guard& self = *current_guard;
  const bool speculating = self.failures_.are(errors::ignored);
  if (number == SIGVTALRM) {
    self.ticks_ = speculating ? self.ticks_ + 1 : 0;
    // The checker's own code must not be left half way, and it always comes back.
    if (self.ticks_ <= self.most_ticks_ || model_memory::entered == nullptr) return;
    self.ticks_ = 0;
    self.timed_out_ = 1;
  } else if (!speculating) {
    return self.pass_on(number, info, context);
  } else if (number != SIGABRT && number != SIGILL) {
    self.faulted_ |= thread_bit(self.model_.current_thread());
  }
  active = &self.model_;  // the thread may have been inside outside_model()
  self.failures_.stop_thread();
}

void speculation_guard::pass_on(int number, siginfo_t* info, void* context) const {
  const struct sigaction& earlier =
      replaced_[std::find(handled.begin(), handled.end(), number) - handled.begin()];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(number, info, context);
  sigaction(number, &earlier, nullptr);
  raise(number);
}

}  // namespace fencepost::detail::exact
