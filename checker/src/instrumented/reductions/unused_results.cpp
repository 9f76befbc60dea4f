#include "instrumented/reductions/unused_results.hpp"

#include "instrumented/front_end.hpp"

namespace fencepost::detail::instrumented {

void note_if_result_is_unused(const hooked_read& read, atomic_outcome outcome) {
  const atomic_op& op = read.op;
  const thread_state& me = this_thread();
  const entry_frame& entry = me.entry();
  const auto frame = reinterpret_cast<std::uintptr_t>(entry.frame);
  // The order is the one that was written, so a site that the audit has weakened is still shown.
  if ((op.kind != atomic_kind::add && op.kind != atomic_kind::subtract) ||
      op.order.order != std::memory_order_relaxed || !this_execution().is_described() ||
      !me.frames.stack.holds(frame)) {
    return;
  }
  const ordinary_heap scope;
  const platform::thread_view now{
      frame,
      entry.callee_saved,
      {entry.frame, reinterpret_cast<const std::uintptr_t*>(me.users_stack_top)}};
  const auto next_after = [&](std::uint64_t value) {
    platform::thread_copy thread(now);
    premises none;
    const auto next =
        foresight::of_program().advance(thread, read.reply_to({value, true}), 0, none);
    return next ? std::optional(next->identity) : std::nullopt;
  };
  const std::optional<std::uint64_t> actual = next_after(outcome.value);
  if (!actual) return;
  // A result is most often compared with a count that lies near it, or near zero.
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * op.type.size);
  for (const std::uint64_t other :
       {outcome.value + 1, outcome.value - 1, outcome.value + 2, outcome.value + op.operand,
        outcome.value - op.operand, ~outcome.value, std::uint64_t{0}, op.operand}) {
    if (next_after(other & mask) != actual) return;
  }
  this_execution().note_unused_result();
}

}  // namespace fencepost::detail::instrumented
