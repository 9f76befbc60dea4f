#include <algorithm>

#include "instrumented/run.hpp"

namespace fencepost::detail::instrumented {
namespace {

// Past any deadline that a test would set, yet many of them still fit the clock.
constexpr std::int64_t clock_leap = std::int64_t{30} * 24 * 3600 * 1'000'000'000;

}  // namespace

// It decides only at a new event, so a replay follows the graph whatever the stack holds.
[[gnu::noinline]] void run::watch_for_loop(std::initializer_list<std::uint64_t> arguments) {
  thread_state& me = self();
  me.deepest = std::min(me.deepest, reinterpret_cast<const std::byte*>(entry().frame) - 512);
  const thread& own = *current_;
  me.loops.note_read(loop_watch::fingerprint_of(entry(), me.users_stack_top, arguments),
                     own.done());
  const bool is_new = own.next == nullptr;
  const loop_watch::visit* earlier = is_new ? me.loops.repeated() : nullptr;
  const std::uintptr_t code = entry().return_address();
  if (is_new ? earlier != nullptr && me.loops.may_end_with_time(*earlier, code)
             : own.next->act == rc11::action::time_passes && own.next->prev == own.last) {
    decide(rc11::action::time_passes, 1, caller());
    me.loops.leapt(code);
    time() += clock_leap;
  } else if (earlier != nullptr && !(guide_ && guide_->has_more_for(own.number))) {
    wait_in_loop(earlier->steps_taken, caller());
  }
}

// A thread may be held up between two readings for as long as you like, as often as .spurious
// allows.
std::int64_t run::read_clock() {
  if (self().loops.read_clock() != 0 && model_.spurious != 0 && unjoined_ != 0 &&
      decide(rc11::action::held_up, 2, caller()) != 0) {
    time() += clock_leap;
  }
  return time();
}

void run::expect_wait(const void* old, std::size_t size) { self().awaited = intern(old, size); }

void run::wait_for_change(const void* address, std::size_t size) {
  atomic_access({.address = address,
                 .size = size,
                 .kind = atomic_kind::wait,
                 .operand = self().last_read,
                 .order = std::memory_order_relaxed,
                 .internal = true});
}

void run::notify_waiters(const void* address, std::size_t size, bool all) {
  self().atomic_size = size;
  notify(address, {value_kind::word, 8}, all, caller());
  self().atomic_size = 0;
}

bool run::acquire_mutex(const void* mutex, bool recursive, bool trying) {
  if (recursive) {
    const auto hold = recursive_holds_.find(mutex);
    if (hold != recursive_holds_.end() && hold->second.first == current_->number) {
      ++hold->second.second;
      return true;
    }
  }
  poll(mutex);
  if (!trying) lock(mutex, caller());
  const bool taken = !trying || try_lock(mutex, caller());
  record(mutex, 1, memory_access::atomic | memory_access::writes, entry().return_address());
  if (taken) self().loops.lock_count_changed(1);
  if (taken && recursive) {
    const ordinary_heap scope;
    recursive_holds_[mutex] = {current_->number, 1};
  }
  return taken;
}

void run::release_mutex(const void* mutex, bool recursive) {
  if (recursive) {
    const auto hold = recursive_holds_.find(mutex);
    if (hold != recursive_holds_.end() && hold->second.first == current_->number) {
      if (--hold->second.second != 0) return;
      recursive_holds_.erase(hold);
    }
  }
  unlock(mutex, caller());
  record(mutex, 1, memory_access::atomic | memory_access::writes, entry().return_address());
  self().loops.lock_count_changed(-1);
}

bool run::wait_on_condition(const void* condition, const void* mutex, bool timed) {
  self().loops.changed();
  return wait_for_signal(condition, mutex, timed, caller());
}

void run::signal_condition(const void* condition, bool all) {
  signal(condition, all, caller());
  if (current_->last->rmw) self().loops.changed();
  record(condition, 1, memory_access::atomic | memory_access::writes, entry().return_address());
}

}  // namespace fencepost::detail::instrumented
