#include "instrumented/system/futex.hpp"

#include <linux/futex.h>

#include "instrumented/system/call.hpp"
#include "instrumented/system/clock.hpp"

namespace fencepost::detail::instrumented {

std::optional<long> futex_call(std::uint32_t* word, int operation, std::uint32_t value,
                               const timespec* timeout) {
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    this_run().atomics().notify(word, sizeof *word, value > 1);
    return 0;
  }
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return std::nullopt;
  if (timeout == nullptr) {
    operate_on_word(word, atomic_kind::wait, value, std::memory_order_relaxed);
    return 0;
  }
  if (operate_on_word(word, atomic_kind::load, 0, std::memory_order_relaxed).value != value)
    return 0;
  (command == FUTEX_WAIT ? pass_for : pass_until)(*timeout);
  return fail_with(ETIMEDOUT);
}

}  // namespace fencepost::detail::instrumented
