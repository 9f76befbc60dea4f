#include "instrumented/memory/atomic_memory.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "instrumented/front_end.hpp"
#include "instrumented/machine_code/users_objects.hpp"
#include "instrumented/memory/cut_words.hpp"
#include "instrumented/reductions/retries.hpp"
#include "instrumented/reductions/unused_results.hpp"
#include "instrumented/system/call.hpp"
#include "instrumented/threads/spinning.hpp"
#include "platform/stack.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::instrumented {

// Memory holds the latest atomic write. If it holds something else, a plain write has come between,
// and what follows is a new location.
std::optional<exact::object_in_memory> atomic_memory::object_at(const void* address,
                                                                value_type type) {
  if (type.kind == value_kind::mutex || type.kind == value_kind::condition ||
      is_kernel_word(address)) {
    return exact::object_in_memory{type.kind};
  }
  const std::size_t size = this_thread().atomics.size;
  // Zero for the seam's checked types, which the litmus command uses.
  if (size == 0) return std::nullopt;
  if (size == atomic_hints::unknown_size) return exact::object_in_memory{value_kind::word};
  return exact::object_in_memory{
      value_kind::word, size, values_.value_of(address, size),
      this_thread().atomics.is_piece ? piece_bytes_mask : ~std::uint64_t{0}};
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
  const bool is_written = call.origin == order_origin::written;
  const bool is_watched = kind != atomic_kind::store && !call.internal &&
                          (is_written || call.registers) &&
                          (!me.only_replays || this_run().facts().has_bounded_spins() ||
                           execution_.replays_next(exact::operation::time_passes));
  if (is_watched) {
    const std::uint64_t rest = call.registers.value_or(static_cast<std::uint64_t>(call.order));
    watch_for_loop({reinterpret_cast<std::uintptr_t>(call.address), operand, call.expected, rest},
                   !call.registers);
  }
  const place where = call.internal                    ? place{library_file, 1}
                      : execution_.has_endless_loops() ? find_caller()
                                                       : caller();
  const order_ref failure{call.failure.value_or(call.order), where, call.origin};
  const value_type type{call.size > 8 ? value_kind::opaque : value_kind::word,
                        static_cast<std::uint8_t>(std::min<std::size_t>(call.size, 8))};
  const atomic_op op{call.address,
                     operand,
                     kind,
                     type,
                     {call.order, where, call.origin},
                     call.expected,
                     call.failure ? &failure : nullptr};
  hints.last_address = call.address;
  hints.races_as = call.races_as;
  const bool is_cut = this_run().facts().has_cut_words() && is_in_cut_word(call.address, call.size);
  const atomic_outcome outcome =
      is_cut ? access_pieces(op, call.size)
      : is_watched && call.returns_in_register && kind != atomic_kind::wait
          ? access_foreseen(op, call)
          : access_whole(op, call.size);
  if (state_.is_describing()) note_if_result_is_unused({op, nullptr, false}, outcome);
  hints.last_address = nullptr;
  hints.races_as = 0;
  hints.last_read = outcome.value;
  hints.last_loaded = call.kind == atomic_kind::load && is_written ? call.address : nullptr;
  hints.last_load_returned_to = me.entry().return_address();
  hints.weak_cas_failed = marked_weak && !outcome.wrote;
  me.plain_budget = thread_state::plain_accesses_between_looks;
  execution_.set_after_plain_access(false);
  if (kind != atomic_kind::store && is_written && model_memory::is_heap(call.address) &&
      (is_cut || execution_.has_read_initial_value())) {
    require_initialised(call, outcome.value);
  }
  return outcome;
}

[[gnu::noinline]] atomic_outcome atomic_memory::access_foreseen(const atomic_op& op,
                                                                const atomic_call& call) {
  if (execution_.is_sampling()) return access_whole(op, call.size);
  const hooked_read read{op, call.expected_at, false};
  bounded_spins& spins = this_run().spins();
  if (this_run().facts().has_bounded_spins()) spins.before(read);
  retry_watch retries(read);
  const atomic_outcome outcome = access_whole(op, call.size);
  retries.finish(outcome);
  spins.after(read, outcome);
  return outcome;
}

bool atomic_memory::has_only_reread_since(std::uint32_t step) {
  const thread_state& me = this_thread();
  return me.recent.holds_of_all_after(step, [&](const recent_accesses::access& made,
                                                std::uint32_t before) {
    return !made.writes && (is_constant(made.bytes.start) ||
                            me.recent.has_read(made.bytes, before, execution_.last_release(step)));
  });
}

atomic_outcome atomic_memory::access_whole(const atomic_op& op, std::size_t size) {
  thread_state& me = this_thread();
  me.atomics.size = size;
  const atomic_outcome outcome = execution_.operate(op);
  me.atomics.size = 0;
  const bool wrote = op.kind == atomic_kind::store || outcome.wrote;
  memory_.operation(op.address, size, wrote, op.order.where.line);
  if (!wrote) return outcome;
  const exact::completed_write write = execution_.last_write();
  if (op.kind == atomic_kind::store) {
    me.loops.stored({op.address, me.entry().return_address(), execution_.steps_taken()},
                    write.changed);
  } else if (write.changed) {
    me.loops.changed();
  }
  if (write.is_latest) {
    memory_.before_write(op.address, size);
    values_.copy_out(write.value, const_cast<void*>(op.address), size);
  }
  return outcome;
}

// Padding may well be unwritten, so only a value that is all filling counts.
void atomic_memory::require_initialised(const atomic_call& call, std::uint64_t value) {
  std::array<std::uint8_t, 16> bytes{};
  const std::size_t size = std::min(call.size, bytes.size());
  values_.copy_out(value, bytes.data(), size);
  if (std::count(bytes.begin(), bytes.begin() + size, model_memory::filling) !=
      std::ptrdiff_t(size))
    return;
  if (execution_.is_speculating()) return;
  if (!this_run().facts().has_second_filling()) this_run().facts().learn_second_filling();
  execution_.fail_and_go_on(failure_kind::uninitialised,
                            "an atomic operation reads memory that was never written: {}", caller(),
                            call.address);
}

// A latch or the like may be destroyed as soon as a wait on it returns, so the library's own notify
// does not count as a use.
void atomic_memory::notify(const void* address, std::size_t size, bool all) {
  thread_state& me = this_thread();
  const auto decides = [](std::uintptr_t code) {
    return is_in_library_object(code) || is_users_code(code);
  };
  const auto code = platform::find_return_address(me.entry().frame, me.stack_top, decides);
  const bool is_librarys = code && is_in_library_object(*code);
  if (is_in_cut_word(address, size))
    refuse("a notify on a word that has atomics of different sizes");
  me.atomics.size = size != 0 ? size : atomic_hints::unknown_size;
  execution_.notify(address, {value_kind::word, 8}, all, caller(), is_librarys);
  me.atomics.size = 0;
  if (!is_librarys && size != 0)
    memory_.operation(address, size, false, me.entry().return_address());
}

}  // namespace fencepost::detail::instrumented
