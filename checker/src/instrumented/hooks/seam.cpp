// The seam's checked types, in a program that is compiled with the hooks. The engine checks their
// operations against each other. These hooks also set them against the model's bare accesses, and
// show them to the search for spin loops.
#include <array>
#include <bit>

#include <fencepost/checked/calls.hpp>

#include "instrumented/front_end.hpp"
#include "instrumented/hooks/entry.hpp"
#include "instrumented/reductions/retries.hpp"
#include "instrumented/reductions/unused_results.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace seam_hooks {
namespace {

// Returns whether it made a visit.
bool before_read(const void* address, std::uint64_t operand, std::uint64_t expected) {
  if (this_thread().only_replays && !this_execution().replays_next(exact::operation::time_passes))
    return false;
  watch_for_loop({reinterpret_cast<std::uintptr_t>(address), operand, expected});
  return true;
}

void after_operation() {
  this_thread().plain_budget = thread_state::plain_accesses_between_looks;
  this_execution().set_after_plain_access(false);
}

// The engine holds the object's value, so no other hook tells of this access to its bytes.
void after_access(const void* address, std::size_t size, bool wrote) {
  after_operation();
  this_run().memory().operation(address, size, wrote, this_thread().entry().return_address());
}

atomic_outcome operate(const atomic_op& op) {
  const bool stores = op.kind == atomic_kind::store;
  const bool is_watched = !stores && before_read(op.address, op.operand, op.expected);
  const hooked_read read{op, nullptr, true};
  std::optional<retry_watch> retries;
  if (is_watched && op.kind != atomic_kind::wait && !this_execution().is_sampling())
    retries.emplace(read);
  const atomic_outcome outcome = this_execution().operate(op);
  after_access(op.address, op.type.size, stores || outcome.wrote);
  if (stores) {
    this_thread().loops.stored(
        {op.address, this_thread().entry().return_address(), this_execution().steps_taken()}, true);
  } else if (outcome.wrote && this_execution().last_write().changed) {
    this_thread().loops.changed();
  }
  if (this_run().context().state.is_describing()) note_if_result_is_unused(read, outcome);
  if (retries) retries->finish(outcome);
  return outcome;
}

[[gnu::flatten]] atomic_outcome perform(const void* address, std::uint64_t operand,
                                        atomic_shape shape, const named_site* site, place where) {
  const written_order order{static_cast<std::memory_order>(shape.order), site};
  return operate({address, operand, shape.kind, shape.type, {order, where}});
}

// The last argument is too large for registers, and stays on the model's stack.
[[gnu::flatten]] atomic_outcome compare(const void* address, std::uint64_t operand,
                                        atomic_shape shape, const named_site* site, place where) {
  const entry_frame& entry = this_thread().entry();
  const auto with = std::bit_cast<comparison>(
      std::array{entry.stack_argument(0), entry.stack_argument(1), entry.stack_argument(2)});
  const written_order order{static_cast<std::memory_order>(shape.order), site};
  const order_ref failure{{static_cast<std::memory_order>(with.failure_order), with.failure_site},
                          where};
  return operate({address,
                  operand,
                  shape.kind,
                  shape.type,
                  {order, where},
                  with.expected,
                  with.has_failure_order != 0 ? &failure : nullptr});
}

// As in spin_until's predicate, a turn of a loop may have objects of its own.
bool is_change(const void* address, plain_kind kind) {
  if (kind == plain_kind::read) return false;
  return kind == plain_kind::write || !model_memory::contains(address) ||
         model_memory::is_heap(address);
}

[[gnu::flatten]] std::uint64_t access(const void* address, std::uint64_t value, plain_shape shape,
                                      place where) {
  const bool only_reads = shape.kind == plain_kind::read;
  if (only_reads) before_read(address, 0, 0);
  const std::uint64_t found = this_execution().operate(
      plain_op{address, value, shape.kind, shape.object, shape.type, where});
  // A cell's own code accesses its bytes, and so does every constructor.
  if (shape.object == object_kind::atomic && (only_reads || shape.kind == plain_kind::write)) {
    after_access(address, shape.type.size, !only_reads);
  } else {
    after_operation();
  }
  if (is_change(address, shape.kind)) this_thread().loops.changed();
  return found;
}

void fence(written_order order, place where) { this_execution().fence({order, where}); }

// Each further notify may wake another thread, so a loop that notifies is not idle.
void notify(const void* atomic, value_type type, bool all, place where) {
  this_execution().notify(atomic, type, all, where);
  this_thread().loops.changed();
}

bool lock(const void* mutex, bool trying, place where) {
  before_read(mutex, 0, 0);
  const bool taken = direct::fencepost_seam_lock(mutex, trying, where);
  after_access(mutex, 1, true);
  if (taken) this_thread().loops.lock_count_changed(1);
  return taken;
}

void unlock(const void* mutex, place where) {
  this_run().unlock(mutex, where);
  after_access(mutex, 1, true);
  this_thread().loops.lock_count_changed(-1);
}

bool wait(const void* condition, const void* mutex, bool timed, place where) {
  const bool timed_out = this_run().wait_for_signal(condition, mutex, timed, where);
  after_access(mutex, 1, true);
  this_thread().loops.changed();
  return timed_out;
}

void signal(const void* condition, bool all, place where) {
  this_run().signal(condition, all, where);
  after_access(condition, 1, true);
  this_thread().loops.changed();
}

std::int64_t time(std::int64_t earliest) {
  this_thread().loops.read_clock();
  return direct::fencepost_seam_time(earliest);
}

}  // namespace
}  // namespace seam_hooks

#define FENCEPOST_SEAM_HOOK(name) \
  FENCEPOST_HOOK(fencepost_seam_##name, &seam_hooks::name, &direct::fencepost_seam_##name)
#define FENCEPOST_DIRECT_SEAM_HOOK(name)                                \
  FENCEPOST_HOOK(fencepost_seam_##name, &direct::fencepost_seam_##name, \
                 &direct::fencepost_seam_##name)

FENCEPOST_SEAM_HOOK(perform);
FENCEPOST_SEAM_HOOK(compare);
FENCEPOST_SEAM_HOOK(access);
FENCEPOST_SEAM_HOOK(fence);
FENCEPOST_SEAM_HOOK(notify);
FENCEPOST_SEAM_HOOK(lock);
FENCEPOST_SEAM_HOOK(unlock);
FENCEPOST_SEAM_HOOK(wait);
FENCEPOST_SEAM_HOOK(signal);
FENCEPOST_SEAM_HOOK(time);
FENCEPOST_DIRECT_SEAM_HOOK(in_model);
FENCEPOST_DIRECT_SEAM_HOOK(preserve);
FENCEPOST_DIRECT_SEAM_HOOK(begin_attempt);
FENCEPOST_DIRECT_SEAM_HOOK(attempt_failed);

}  // namespace fencepost::detail::instrumented
