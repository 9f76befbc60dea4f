// The hooks at a function's entry and return.
#include "instrumented/front_end.hpp"
#include "instrumented/hooks/entry.hpp"

extern "C" void fencepost_frame_ends(std::uintptr_t top);

namespace fencepost::detail::instrumented {
namespace {

void end_frame(std::uintptr_t top) { this_run().memory().lives().frame_ends(top); }

}  // namespace

FENCEPOST_HOOK(
    fencepost_frame_ends, &end_frame, +[](std::uintptr_t /*top*/) {});

extern "C" void __tsan_func_entry(void* /*caller*/) {}

// Most returns say nothing new: a frame above this one has ended since the thread's last operation.
extern "C" void __tsan_func_exit() {
  const thread_state* const me = running_thread;
  if (me == nullptr) return;
  const frame_watch& frames = me->frames;
  // The caller keeps a frame pointer, and its locals lie below where that points.
  const std::uintptr_t top = *static_cast<const std::uintptr_t*>(__builtin_frame_address(0));
  const bool is_news = top > frames.last_top || *frames.progress != frames.last_progress;
  if (is_news && frames.stack.holds(top)) fencepost_frame_ends(top);
  if (fencepost_hooks_clear_registers) platform::clear_scratch_registers();
}

}  // namespace fencepost::detail::instrumented
