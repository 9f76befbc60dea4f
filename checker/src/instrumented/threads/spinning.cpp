#include "instrumented/threads/spinning.hpp"

#include <algorithm>

#include "instrumented/front_end.hpp"
#include "runtime/arena.hpp"

namespace fencepost::detail::instrumented {

[[gnu::noinline]] bool note_visit(std::initializer_list<std::uint64_t> arguments, bool is_call) {
  thread_state& me = this_thread();
  const entry_frame& entry = me.entry();
  const std::byte* stack_top = me.users_stack_top;
  if (me.frames.stack.holds(reinterpret_cast<std::uintptr_t>(entry.frame))) {
    me.deepest = std::min(me.deepest, reinterpret_cast<const std::byte*>(entry.frame) - 512);
  } else {
    // On a fiber of the program's own, whose extent is known only if it is a block of the heap.
    const platform::address_range block = model_memory::block_around(entry.frame);
    if (block.size == 0) {
      me.loops.changed();
      return false;
    }
    stack_top = reinterpret_cast<const std::byte*>((block.start + block.size) & ~std::uintptr_t{7});
  }
  const std::uint64_t call = hash_of_call(entry.return_address(), arguments);
  me.loops.note_read(
      {call, this_execution().steps_taken(), me.recent.count(), this_run().time(), is_call},
      {reinterpret_cast<std::uintptr_t>(entry.frame),
       entry.callee_saved,
       {entry.frame, reinterpret_cast<const std::uintptr_t*>(stack_top)}});
  return true;
}

void note_locked(const void* mutex) {
  const std::span<loop_watch::visit> visits = this_thread().loops.visits();
  if (visits.empty()) return;
  visits.back().object = mutex;
  visits.back().steps_after = this_execution().steps_taken();
}

// It decides only at a new operation, so a replay takes the same steps whatever the stack holds.
[[gnu::noinline]] void watch_for_loop(std::initializer_list<std::uint64_t> arguments,
                                      bool is_call) {
  if (!note_visit(arguments, is_call)) return;
  thread_state& me = this_thread();
  exact::execution& run = this_execution();
  const loop_watch::visit* earlier = run.is_replaying() ? nullptr : me.loops.repeated();
  const std::uintptr_t code = me.entry().return_address();
  if (earlier != nullptr ? me.loops.may_end_with_time(*earlier, code)
                         : run.replays_next(exact::operation::time_passes)) {
    run.choose(exact::operation::time_passes, 1, caller());
    me.loops.leapt(code);
    this_run().time() += clock_leap;
  } else if (earlier != nullptr && !run.must_go_on()) {
    run.spin(earlier->steps_taken, caller());
  }
}

}  // namespace fencepost::detail::instrumented
