#include "instrumented/threads/spinning.hpp"

#include <algorithm>

#include "instrumented/front_end.hpp"
#include "runtime/arena.hpp"

namespace fencepost::detail::instrumented {

// It decides only at a new operation, so a replay takes the same steps whatever the stack holds.
[[gnu::noinline]] void watch_for_loop(std::initializer_list<std::uint64_t> arguments) {
  thread_state& me = this_thread();
  exact::execution& run = this_execution();
  const entry_frame& entry = me.entry();
  const std::byte* stack_top = me.users_stack_top;
  if (me.frames.stack.holds(reinterpret_cast<std::uintptr_t>(entry.frame))) {
    me.deepest = std::min(me.deepest, reinterpret_cast<const std::byte*>(entry.frame) - 512);
  } else {
    // On a fiber of the program's own, whose extent is known only if it is a block of the heap.
    const platform::address_range block = model_memory::block_around(entry.frame);
    if (block.size == 0) return;
    stack_top = reinterpret_cast<const std::byte*>((block.start + block.size) & ~std::uintptr_t{7});
  }
  me.loops.note_read(loop_watch::fingerprint_of(entry, stack_top, arguments), run.steps_taken());
  const loop_watch::visit* earlier = run.is_replaying() ? nullptr : me.loops.repeated();
  const std::uintptr_t code = entry.return_address();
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
