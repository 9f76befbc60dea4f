#include "exact/locks.hpp"

namespace fencepost::detail::exact {
namespace {

internal_op locking(operation op, const void* mutex, wait_rule waits) {
  return {.op = op,
          .address = mutex,
          .object = value_kind::mutex,
          .rule = {.updates = update_rule::if_equal, .waits = waits, .update_mode = mode::acquire},
          .operand = 1,
          .expected = 0};
}

internal_op on_condition(operation op, const void* condition, read_rule rule) {
  rule.keeps_order = true;
  return {.op = op, .address = condition, .object = value_kind::condition, .rule = rule};
}

void join_waiters(execution& run, const void* condition, place where) {
  internal_op op = on_condition(operation::sleep, condition,
                                {.updates = update_rule::always, .function = atomic_kind::bit_or});
  op.operand = thread_bit(run.current_thread());
  run.read_internal(op, where);
}

void wait_to_be_signalled(execution& run, const condition_wait& wait, place where) {
  // A condition variable may be destroyed once its waiters have been notified.
  internal_op op = on_condition(operation::wake, wait.condition,
                                {.waits = wait_rule::until_cleared, .may_follow_free = true});
  op.expected = thread_bit(run.current_thread());
  run.read_internal(op, where, wait.timed);
}

}  // namespace

void lock(execution& run, const void* mutex, place where) {
  run.read_internal(locking(operation::lock, mutex, wait_rule::until_equal), where);
}

bool try_lock(execution& run, const void* mutex, bool is_weak, place where) {
  internal_op op = locking(operation::try_lock, mutex, wait_rule::never);
  if (is_weak) op.rule.updates = update_rule::if_equal_weakly;
  return run.read_internal(op, where);
}

void unlock(execution& run, const void* mutex, place where) {
  if (!run.write_internal({operation::unlock, mutex, value_kind::mutex}, where)) {
    run.fail(failure_kind::misuse, "a thread unlocked a mutex that it does not hold", where);
  }
}

// A wait that ends by itself never joins the waiters, as if it had ended before any notify came.
bool wait_for_signal(execution& run, const condition_wait& wait, place where) {
  const auto times_out = [&] {
    return wait.timed && run.choose(operation::timeout, 2, where) != 0;
  };
  const bool spurious =
      wait.may_be_spurious && run.happens_spuriously(operation::spurious_wake, where);
  if (spurious && wait.is_spurious_needless != nullptr && wait.is_spurious_needless(wait.mutex))
    run.discard();
  bool timed_out = !spurious && times_out();
  const bool sleeps = !spurious && !timed_out;
  if (sleeps) join_waiters(run, wait.condition, where);
  unlock(run, wait.mutex, where);
  if (sleeps) {
    wait_to_be_signalled(run, wait, where);
    // The deadline may pass after a notify has been used up on this thread.
    timed_out = times_out();
  }
  lock(run, wait.mutex, where);
  return timed_out;
}

bool signal(execution& run, const void* condition, bool all, place where) {
  return run.read_internal(
      all ? on_condition(operation::signal_all, condition, {.updates = update_rule::if_nonzero})
          : on_condition(operation::signal_one, condition, {.updates = update_rule::clear_any_bit}),
      where);
}

}  // namespace fencepost::detail::exact
