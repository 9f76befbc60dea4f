#include "instrumented/memory/atomic_memory.hpp"

#include <algorithm>
#include <utility>

#include "instrumented/front_end.hpp"
#include "instrumented/threads/spinning.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {

// Memory holds the latest atomic write. If it holds something else, a plain write has come between,
// and what follows is a new location.
std::optional<exact::object_in_memory> atomic_memory::object_at(const void* address,
                                                                value_type type) {
  if (type.kind == value_kind::mutex || type.kind == value_kind::condition) {
    return exact::object_in_memory{type.kind};
  }
  const std::size_t size = this_thread().atomics.size;
  // Zero for the seam's checked types, which the litmus command uses.
  if (size == 0) return std::nullopt;
  if (state_.is_describing()) state_.label_unless_labelled(address, name_of_global(address));
  return exact::object_in_memory{value_kind::word, size, values_.value_of(address, size)};
}

atomic_outcome atomic_memory::access(const atomic_call& call) {
  thread_state& me = this_thread();
  atomic_hints& hints = me.atomics;
  atomic_kind kind = call.kind;
  std::uint64_t operand = call.operand;
  if (kind == atomic_kind::load && hints.awaited) {
    kind = atomic_kind::wait;
    operand = *std::exchange(hints.awaited, std::nullopt);
  }
  const bool marked_weak =
      kind == atomic_kind::strong_cas && std::exchange(hints.weak_cas_follows, false);
  if (marked_weak) kind = atomic_kind::weak_cas;
  if (kind != atomic_kind::store && !call.internal &&
      (!me.only_replays || execution_.replays_next(exact::operation::time_passes))) {
    watch_for_loop({reinterpret_cast<std::uintptr_t>(call.address), operand, call.expected});
  }
  const place where = call.internal ? place{library_file, 1} : caller();
  const order_ref failure{call.failure.value_or(call.order), where};
  const value_type type{call.size > 8 ? value_kind::opaque : value_kind::word,
                        static_cast<std::uint8_t>(std::min<std::size_t>(call.size, 8))};
  hints.size = call.size;
  const atomic_outcome outcome = execution_.operate(atomic_op{call.address,
                                                              operand,
                                                              kind,
                                                              type,
                                                              {call.order, where},
                                                              call.expected,
                                                              call.failure ? &failure : nullptr});
  hints.size = 0;
  hints.last_read = outcome.value;
  hints.last_loaded = call.kind == atomic_kind::load ? call.address : nullptr;
  hints.weak_cas_failed = marked_weak && !outcome.wrote;
  me.plain_budget = thread_state::plain_accesses_between_looks;
  execution_.set_after_plain_access(false);

  const bool wrote = call.kind == atomic_kind::store || outcome.wrote;
  memory_.operation(call.address, call.size, wrote, where.line);
  if (!wrote) return outcome;
  const exact::completed_write write = execution_.last_write();
  if (write.changed) me.loops.changed();
  if (write.is_latest) {
    memory_.before_write(call.address, call.size);
    values_.copy_out(write.value, const_cast<void*>(call.address), call.size);
  }
  return outcome;
}

void atomic_memory::notify(const void* address, std::size_t size, bool all) {
  this_thread().atomics.size = size;
  execution_.notify(address, {value_kind::word, 8}, all, caller());
  this_thread().atomics.size = 0;
}

}  // namespace fencepost::detail::instrumented
