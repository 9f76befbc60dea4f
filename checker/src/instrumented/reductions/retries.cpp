#include "instrumented/reductions/retries.hpp"

#include <algorithm>

#include "instrumented/front_end.hpp"
#include "instrumented/threads/spinning.hpp"

namespace fencepost::detail::instrumented {
namespace {

// The write that the thread is about to make, if any, takes the place of those that it has made.
bool goes_on_alike(const loop_watch::visit& earlier, const platform::hook_reply& earlier_reply,
                   const loop_watch::visit& later, const platform::hook_reply& later_reply,
                   std::uint32_t horizon) {
  if (earlier.locks_held > later.locks_held || earlier.clock_readings != later.clock_readings ||
      earlier.time != later.time) {
    return false;
  }
  foresight& ahead = foresight::of_program();
  const std::optional<outlook> next = ahead.after(later, later_reply, horizon);
  if (!next) return false;
  const bool writes = next->hook != nullptr && next->hook->role == platform::hook_role::plain_write;
  if (!this_thread().loops.has_written_only({next->arguments[0], writes ? next->hook->size : 0U},
                                            earlier)) {
    return false;
  }
  const std::optional<outlook> instead = ahead.after(earlier, earlier_reply, horizon);
  return instead && instead->identity == next->identity;
}

}  // namespace

retry_watch::retry_watch(const hooked_read& read) : read_(read) {
  exact::execution& run = this_execution();
  if (run.is_replaying() || this_thread().loops.visits().empty()) return;
  run.test_next_read_with(this);
  if (!run.is_mirroring() || read.op.kind != atomic_kind::weak_cas) return;
  // The search may leave out this failure, so it is part of what makes threads alike.
  const ordinary_heap scope;
  const atomic_outcome failure{read.op.expected, false};
  const bool is_needless =
      is_in_loop() && (comes_round(failure) ||
                       has_shorter_way(failure, [](std::uint32_t, const void*) { return true; }));
  this_run().memory().conduct().add(run.current_thread(), is_needless ? 1 : 0);
}

bool retry_watch::is_in_loop() {
  if (!is_in_loop_) {
    loop_watch& loops = this_thread().loops;
    const loop_watch::visit& now = loops.visits().back();
    is_in_loop_ =
        now.stack_size != 0 && foresight::of_program().live().may_be_in_loop(loops.thread_at(now));
  }
  return *is_in_loop_;
}

[[gnu::noinline]] bool retry_watch::spins_on(std::uint64_t value) {
  loop_watch& loops = this_thread().loops;
  if (read_.is_on_seam || !read_.is_idle_on(value) || !is_in_loop()) return false;
  const loop_watch::visit& now = loops.visits().back();
  const bool writes = read_.op.kind != atomic_kind::load && !read_.compares();
  const std::optional<outlook> next =
      foresight::of_program().after(now, read_.reply_to({value, writes}), now.accesses_made);
  if (next && next->hook != nullptr && next->hook->role == platform::hook_role::waits) return true;
  return next && next->state == loops.state_at(now) &&
         read_.is_repeated_by(*next, loops.thread_at(now).return_address());
}

// Whether it comes straight back to an earlier load, which loop_watch would take for a spin.
bool retry_watch::comes_round(atomic_outcome outcome) const {
  loop_watch& loops = this_thread().loops;
  const loop_watch::visit& now = loops.visits().back();
  const std::optional<outlook> next =
      foresight::of_program().after(now, read_.reply_to(outcome), now.accesses_made);
  if (!next || next->hook == nullptr || next->hook->role != platform::hook_role::atomic)
    return false;
  const loop_watch::visit* const earlier = loops.find_repeated(
      hash_of_call(next->return_address, {next->arguments[0], 0, 0, next->arguments[1]}),
      next->state);
  return earlier != nullptr && earlier->object != nullptr &&
         earlier->clock_readings == now.clock_readings;
}

[[gnu::noinline]] bool retry_watch::stops_on(std::uint64_t value, bool fails_spuriously) {
  if (!fails_spuriously && spins_on(value)) return true;
  const bool only_reads =
      read_.op.kind == atomic_kind::load || (read_.compares() && value != read_.op.expected);
  if ((!only_reads && !fails_spuriously) || this_thread().loops.visits().size() < 2 ||
      !is_in_loop())
    return false;
  return comes_round({value, false}) ||
         has_shorter_way({value, false}, [](std::uint32_t step, const void* overwritten) {
           return this_execution().could_have_read_at(step, true, overwritten);
         });
}

void retry_watch::finish(atomic_outcome outcome) {
  exact::execution& run = this_execution();
  run.test_next_read_with(nullptr);
  const std::span<loop_watch::visit> visits = this_thread().loops.visits();
  if (visits.empty() || outcome.wrote) return;
  if (read_.op.kind == atomic_kind::load) {
    visits.back().object = read_.op.address;
    visits.back().value = outcome.value;
    visits.back().steps_after = run.steps_taken();
  }
  if (visits.size() < 2 || !run.may_drop_turns()) return;
  const ordinary_heap scope;
  if (has_shorter_way(outcome, [&](std::uint32_t step, const void* overwritten) {
        return run.could_have_read_at(step, false, overwritten);
      }))
    run.drop_turn();
}

bool retry_watch::stores_again(const loop_watch::atomic_store& store,
                               atomic_outcome outcome) const {
  const loop_watch::visit& now = this_thread().loops.visits().back();
  const std::optional<outlook> next =
      foresight::of_program().after(now, read_.reply_to(outcome), now.accesses_made);
  // One call serves for all of the seam's operations, and its third argument begins with the kind.
  return next && next->return_address == store.code &&
         next->arguments[0] == reinterpret_cast<std::uintptr_t>(store.address) &&
         (!read_.is_on_seam ||
          static_cast<atomic_kind>(next->arguments[2] & 0xff) == atomic_kind::store);
}

// A thread that reads the same value again may be in a livelock, which has to be reported.
template <class Test>
bool retry_watch::has_shorter_way(atomic_outcome outcome, Test could_have_read_at) const {
  constexpr std::size_t farthest = 16;
  const std::span<const loop_watch::visit> visits = this_thread().loops.visits();
  const loop_watch::atomic_store& store = this_thread().loops.last_store();
  const bool is_spurious = !read_.is_idle_on(outcome.value);
  const atomic_op load{read_.op.address, 0, atomic_kind::load, read_.op.type, read_.op.order};
  for (std::size_t back = 2; back <= std::min(visits.size(), farthest); ++back) {
    const loop_watch::visit& earlier = visits[visits.size() - back];
    if (earlier.object != read_.op.address || (earlier.value == outcome.value && !is_spurious) ||
        earlier.steps_after != earlier.steps_taken + 1) {
      continue;
    }
    const bool has_stored = store.steps_after > earlier.steps_after;
    if (has_stored ? !stores_again(store, outcome)
                   : !could_have_read_at(earlier.steps_after, nullptr))
      continue;
    const hooked_read earlier_read{load, nullptr, read_.is_on_seam};
    if (goes_on_alike(earlier, earlier_read.reply_to(outcome), visits.back(),
                      read_.reply_to(outcome), earlier.accesses_made) &&
        (!has_stored || could_have_read_at(earlier.steps_after, store.address))) {
      return true;
    }
  }
  return false;
}

bool is_spurious_wake_needless(const void* mutex) {
  exact::execution& run = this_execution();
  const std::span<const loop_watch::visit> visits = this_thread().loops.visits();
  if (visits.size() < 2 || !run.may_drop_turns() || this_run().facts().may_try_mutexes())
    return false;
  const loop_watch::visit& locked = visits[visits.size() - 2];
  const ordinary_heap scope;
  return locked.object == mutex && locked.steps_after == visits.back().steps_taken &&
         goes_on_alike(locked, {}, visits.back(), {}, 0);
}

}  // namespace fencepost::detail::instrumented
