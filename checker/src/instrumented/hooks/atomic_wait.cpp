// What our <bits/atomic_wait.h> calls. Outside a model these return false, and the library does
// the work.
#include "instrumented/front_end.hpp"
#include "instrumented/hooks/entry.hpp"

namespace fencepost::detail::instrumented {
namespace {

// The thread's next load blocks until it reads something other than these bytes.
bool expect_wait(const void* old, std::size_t size) {
  this_thread().atomics.awaited = this_run().atomics().values().value_of(old, size);
  return true;
}

bool wait_for_change(const void* address, std::size_t size) {
  this_run().atomics().access({.address = address,
                               .size = size,
                               .kind = atomic_kind::wait,
                               .operand = this_thread().atomics.last_read,
                               .order = std::memory_order_relaxed,
                               .internal = true});
  return true;
}

bool notify_waiters(const void* address, std::size_t size, bool all) {
  this_run().atomics().notify(address, size, all);
  return true;
}

bool not_in_model() { return false; }

}  // namespace

FENCEPOST_HOOK(fencepost_expect_wait, &expect_wait, &not_in_model);
FENCEPOST_HOOK(fencepost_wait_for_change, &wait_for_change, &not_in_model);
FENCEPOST_HOOK(fencepost_notify, &notify_waiters, &not_in_model);

}  // namespace fencepost::detail::instrumented
