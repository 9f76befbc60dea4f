// Small concurrent programs, as data. Every such value is a valid program, so that shrinking may
// remove any part.
#pragma once

#include <atomic>
#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <vector>

namespace fencepost::oracle {

// Locations start as zero. Each mutex has one condition variable.
inline constexpr int location_count = 4;
inline constexpr int mutex_count = 2;

// Those marked "->" give a result, which is logged and which later operations can branch on.
enum class action : std::uint8_t {
  load,         // -> the value read, as for all that read
  store,        // of the operand
  exchange,     // ->
  fetch_add,    // ->
  strong_cas,   // -> from `expected` to the operand; whether it wrote is logged first
  weak_cas,     // ->
  plain_load,   // ->
  plain_store,  //
  fence,

  spin_load,      // -> until the value is not `expected`
  spin_exchange,  // -> until the old value is not the operand: a test-and-set
  spin_cas,       // until a weak CAS succeeds
  wait,           // until the value is not `expected`
  notify_one,
  notify_all,

  // For these the location is a mutex. The first two are skipped if the thread holds it, and the
  // others if it does not. A thread ends by unlocking what it holds.
  lock,
  try_lock,  // -> 1 or 0
  unlock,
  condition_wait,
  signal_one,
  signal_all,

  choose,   // -> 0 or 1
  discard,  // assume(false)
};

constexpr bool uses_mutex(action kind) {
  return kind >= action::lock && kind <= action::signal_all;
}

// A condition on the thread's latest result, which starts as zero.
enum class guard : std::uint8_t { always, if_zero, if_nonzero };

struct operation {
  action kind = action::load;
  int location = 0;
  std::memory_order order = std::memory_order_relaxed;
  int operand = 0;
  int expected = 0;
  std::memory_order failure_order = std::memory_order_relaxed;
  guard when = guard::always;

  bool is_skipped(int latest_result, bool holds_mutex) const {
    if (when != guard::always && (when == guard::if_zero) != (latest_result == 0)) return true;
    return uses_mutex(kind) && holds_mutex == (kind == action::lock || kind == action::try_lock);
  }
};

using script = std::vector<operation>;

// The model's own thread runs a phase with one script. Any other is a parallel().
using phase = std::vector<script>;

struct program {
  std::vector<phase> phases{};
  int spurious = 1;

  bool contains(action kind) const;
};

// The orders that an action may have; empty if it takes none.
std::span<const std::memory_order> legal_orders(action kind);
bool has_failure_order(action kind);

// An outcome is each script's log and then the final values, joined by spaces.
std::string log_text(std::span<const int> values);

std::ostream& operator<<(std::ostream& out, const program& shown);

}  // namespace fencepost::oracle
