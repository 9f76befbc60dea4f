// Each thread's mask of blocked signals. No signal is ever sent in a model, so it is only kept.
#include <csignal>

#include "instrumented/front_end.hpp"
#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Like the kernel, this uses only the first word of a set.
int change_signal_mask(int how, const std::uint64_t* given, std::uint64_t* old) {
  constexpr std::uint64_t unblockable = 1U << (SIGKILL - 1) | 1U << (SIGSTOP - 1);
  std::uint64_t& blocked = this_thread().blocked_signals;
  const std::uint64_t before = blocked;
  if (given != nullptr) {
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
    reads(given, sizeof *given);
    blocked = how == SIG_BLOCK ? before | *given : how == SIG_UNBLOCK ? before & ~*given : *given;
    blocked &= ~unblockable;
  }
  if (old == nullptr) return 0;
  writes(old, sizeof *old);
  *old = before;
  return 0;
}

int change_process_signal_mask(int how, const std::uint64_t* given, std::uint64_t* old) {
  const int error = change_signal_mask(how, given, old);
  return error != 0 ? fail_with(error) : 0;
}

}  // namespace

FENCEPOST_REPLACE(pthread_sigmask, &change_signal_mask);
FENCEPOST_REPLACE(sigprocmask, &change_process_signal_mask);

}  // namespace fencepost::detail::instrumented
