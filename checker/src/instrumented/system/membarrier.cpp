// membarrier() puts a full fence at some point in every other thread. That matters only where the
// compiler keeps accesses in order, so the points are the thread's signal fences. Each thread has a
// word, which its signal fences and every membarrier update. Whichever comes first happens before
// the other.
#include "instrumented/system/membarrier.hpp"

#include <fmt/core.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "instrumented/system/call.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr transition meeting_barrier{
    "", [](const access_payload&, std::uint64_t) { return transition::writes(0); }};

constinit std::array<std::uint32_t, thread_numbers> barrier_words{};
// Registering is not ordered with other threads' calls, but whoever relies on it must be.
constinit bool is_registered = false;

void signal_fence(int order) {
  if (order == __ATOMIC_RELAXED || !this_run().facts().calls_membarrier()) return;
  apply(kernel_word_of(&barrier_words[this_execution().current_thread()]), meeting_barrier, 0,
        ordering::both);
}

// It releases to every thread before it acquires from any, since their fences are not ordered.
void fence_every_thread() {
  if (!this_run().facts().calls_membarrier()) this_run().facts().learn_membarrier();
  const order_ref full{std::memory_order_seq_cst, {library_file, 1}};
  const atomic_op relaxed{
      nullptr, 0, atomic_kind::exchange, {}, {std::memory_order_relaxed, {library_file, 1}}};
  this_execution().fence(full);
  for (const std::uint32_t& word : barrier_words) {
    this_execution().operate({.address = kernel_word_of(&word),
                              .rule = &meeting_barrier,
                              .part_of = &relaxed,
                              .keeps_order = true},
                             caller());
  }
  this_execution().fence(full);
}

}  // namespace

long membarrier_call(int command, unsigned flags) {
  if (flags != 0) return fail_with(EINVAL);
  switch (command) {
    case MEMBARRIER_CMD_QUERY:
      return MEMBARRIER_CMD_GLOBAL | MEMBARRIER_CMD_PRIVATE_EXPEDITED |
             MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
    case MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED:
      this_run().memory().before_write(&is_registered, sizeof is_registered);
      is_registered = true;
      return 0;
    case MEMBARRIER_CMD_PRIVATE_EXPEDITED:
      // The program may have registered before the model ran, which only the kernel knows.
      if (!is_registered && syscall(SYS_membarrier, command, 0, 0) != 0) return fail_with(EPERM);
      [[fallthrough]];
    case MEMBARRIER_CMD_GLOBAL:
      fence_every_thread();
      return 0;
    default:
      const ordinary_heap scope;
      refuse(fmt::format("membarrier command {}", command));
  }
}

FENCEPOST_HOOK(
    __tsan_atomic_signal_fence, &signal_fence, +[](int /*order*/) {});

}  // namespace fencepost::detail::instrumented
