#include "thread_state.hpp"

#include <initializer_list>
#include <utility>

namespace fencepost::oracle {
namespace {

using ways = std::vector<transition>;

transition proceed(thread_state thread, std::initializer_list<int> logged,
                   std::memory_order order = std::memory_order_relaxed,
                   std::optional<int> written = {}) {
  thread.log.insert(thread.log.end(), logged);
  thread.advance();
  return {std::move(thread), order, written};
}

transition stop(thread_state thread, status state,
                std::memory_order order = std::memory_order_relaxed,
                std::optional<int> written = {}) {
  thread.state = state;
  return {std::move(thread), order, written};
}

ways compare_exchange(thread_state thread, const operation& op, int value) {
  if (value != op.expected) return {proceed(thread, {0, value}, op.failure_order)};
  ways found{proceed(thread, {1, value}, op.order, op.operand)};
  if (op.kind == action::weak_cas && thread.spurious_left-- > 0) {
    found.push_back(proceed(thread, {0, value}, op.failure_order));
  }
  return found;
}

ways acquire_mutex(thread_state thread, const operation& op, int value) {
  const bool trying = op.kind == action::try_lock;
  ways found;
  if ((value & locked_bit) != 0)
    return {trying ? proceed(thread, {0}) : stop(thread, status::blocked)};
  if ((value & waiter_bit(thread.index)) != 0) {
    // Nobody has signalled it, so only a spurious wake-up lets it go on.
    found.push_back(stop(thread, status::blocked));
    if (thread.spurious_left-- == 0) return found;
    value &= ~waiter_bit(thread.index);
  }
  if (trying && thread.spurious_left > 0) {
    thread_state failing = thread;
    --failing.spurious_left;
    found.push_back(proceed(failing, {0}));
  }
  thread.held[op.location] = value;
  thread.relocking = false;
  if (trying) thread.log.push_back(1);
  found.push_back(proceed(thread, {}, std::memory_order_acquire, value | locked_bit));
  return found;
}

ways release_mutex(thread_state thread, const operation& op) {
  const int waiters = std::exchange(thread.held[op.location], std::nullopt).value_or(0);
  if (op.kind == action::unlock) return {proceed(thread, {}, std::memory_order_release, waiters)};
  thread.relocking = true;
  return {{thread, std::memory_order_release, waiters | waiter_bit(thread.index)}};
}

ways signal_waiters(thread_state thread, const operation& op) {
  const int waiters = std::exchange(thread.held[op.location], 0).value_or(0);
  if (op.kind == action::signal_all || waiters == 0) return {proceed(thread, {})};
  ways found;
  for (int picked = 1; picked <= waiters; picked <<= 1) {
    thread.held[op.location] = waiters & ~picked;
    if ((waiters & picked) != 0) found.push_back(proceed(thread, {}));
  }
  return found;
}

}  // namespace

operation thread_state::current() const {
  if (next < steps->size()) return (*steps)[next];
  return {action::unlock, static_cast<int>(next - steps->size())};
}

void thread_state::advance() {
  ++next;
  skip_to_operation();
}

void thread_state::skip_to_operation() {
  for (; next < steps->size() + mutex_count; ++next) {
    const operation op = current();
    const bool holds_mutex = uses_mutex(op.kind) && held[op.location].has_value();
    if (!op.is_skipped(log.empty() ? 0 : log.back(), holds_mutex)) return;
  }
  state = status::finished;
}

int location_of(const operation& op) {
  if (op.kind == action::fence || op.kind == action::choose) return event::none;
  return uses_mutex(op.kind) ? location_count + op.location : op.location;
}

bool makes_event(action kind) { return kind <= action::condition_wait || kind == action::choose; }

bool reads_next(const thread_state& thread) {
  using enum action;
  const action kind = thread.current().kind;
  if (kind == condition_wait) return thread.relocking;
  if (uses_mutex(kind)) return kind == lock || kind == try_lock;
  return kind <= wait && kind != store && kind != plain_store && kind != fence;
}

std::vector<transition> transitions(const thread_state& thread, int value) {
  const operation op = thread.current();
  switch (op.kind) {
    case action::load:
      return {proceed(thread, {value}, op.order)};
    case action::store:
      return {proceed(thread, {}, op.order, op.operand)};
    case action::exchange:
      return {proceed(thread, {value}, op.order, op.operand)};
    case action::fetch_add:
      return {proceed(thread, {value}, op.order, value + op.operand)};
    case action::strong_cas:
    case action::weak_cas:
      return compare_exchange(thread, op, value);
    case action::plain_load:
      return {proceed(thread, {value})};
    case action::plain_store:
      return {proceed(thread, {}, std::memory_order_relaxed, op.operand)};
    case action::fence:
      return {proceed(thread, {}, op.order)};
    case action::spin_load:
      return {value != op.expected ? proceed(thread, {value}, op.order)
                                   : stop(thread, status::blocked, op.order)};
    case action::spin_exchange:
      return {value != op.operand ? proceed(thread, {value}, op.order, op.operand)
                                  : stop(thread, status::blocked, op.order, op.operand)};
    case action::spin_cas:
      return {value == op.expected ? proceed(thread, {}, op.order, op.operand)
                                   : stop(thread, status::blocked, op.failure_order)};
    case action::wait:
      return {value != op.expected ? proceed(thread, {}, op.order)
                                   : stop(thread, status::asleep, op.order)};
    case action::notify_one:
    case action::notify_all:
      return {proceed(thread, {})};
    case action::lock:
    case action::try_lock:
    case action::unlock:
    case action::condition_wait:
      return reads_next(thread) ? acquire_mutex(thread, op, value) : release_mutex(thread, op);
    case action::signal_one:
    case action::signal_all:
      return signal_waiters(thread, op);
    case action::choose:
      return {proceed(thread, {0}), proceed(thread, {1})};
    case action::discard:
      break;
  }
  return {stop(thread, status::discarded)};
}

}  // namespace fencepost::oracle
