#include "instrumented/reductions/bounded_spins.hpp"

#include <algorithm>

#include "instrumented/front_end.hpp"

namespace fencepost::detail::instrumented {
namespace {

constexpr std::size_t fewest_turns = 3;
constexpr std::size_t most_turns = 20'000;
constexpr std::size_t most_copies = 200'000;
constexpr int most_operations_in_a_turn = 8;

platform::hook_reply idle_reply(const hooked_read& read, std::uint64_t value) {
  return read.reply_to({value, read.op.kind != atomic_kind::load && !read.compares()});
}

// Another thread may have written to the part of the stack that it shares.
void become(const platform::thread_copy& wanted, const platform::thread_copy& instead_of) {
  const thread_state& me = this_thread();
  auto* const stack = const_cast<std::uintptr_t*>(me.entry().frame);
  for (std::size_t i = 0; i < wanted.stack.size(); ++i) {
    const bool is_private = wanted.frame + 8 * (i + 1) <= me.frames.lowest_watched;
    if (is_private || wanted.stack[i] != instead_of.stack[i]) stack[i] = wanted.stack[i];
  }
  me.entry().return_with(wanted.callee_saved);
}

}  // namespace

void bounded_spins::begin_run() {
  if (!facts_.has_bounded_spins()) return;
  turns_ = {};
  if (copies_ < most_copies) return;
  loops_.clear();
  copies_ = 0;
}

// It has no copies unless the loop ends, after enough turns, if each of them reads that value.
std::shared_ptr<bounded_spins::loop> bounded_spins::unroll(const hooked_read& read,
                                                           std::uint64_t failing) {
  loop_watch& loops = this_thread().loops;
  const loop_watch::visit& now = loops.visits().back();
  platform::thread_copy thread(loops.thread_at(now));
  auto made =
      std::make_shared<loop>(loop{thread.view().return_address(), std::make_shared<stage>(), {}});
  std::vector<platform::thread_copy> threads;
  for (std::uint64_t state = loops.state_at(now);
       read.is_idle_on(failing) && threads.size() < most_turns;) {
    threads.push_back(thread);
    const std::optional<outlook> next = foresight::of_program().advance(
        thread, idle_reply(read, failing), now.accesses_made, made->start->relied_on);
    if (!next || std::exchange(state, next->state) == state) break;
    made->after_failure.push_back(next->identity);
    if (read.is_repeated_by(*next, made->code) && thread.frame == now.frame) continue;
    copies_ += threads.size();
    if (threads.size() >= fewest_turns) made->start->threads = std::move(threads);
    break;
  }
  return made;
}

void bounded_spins::before(const hooked_read& read) {
  thread_state& me = this_thread();
  turn& now = turns_[this_execution().current_thread()];
  const std::optional<std::uint64_t> failing = facts_.bounded_spin_at(me.entry().return_address());
  if (now.at != nullptr || !failing || me.loops.visits().empty()) return;
  const loop_watch::visit& first = me.loops.visits().back();
  if (first.stack_size == 0) return;
  const ordinary_heap scope;
  std::shared_ptr<loop>& known = loops_[me.loops.state_at(first) + first.call];
  if (known == nullptr || !known->start->relied_on.hold(first.accesses_made))
    known = unroll(read, *failing);
  if (!known->start->threads.empty()) now = {known, known->start, first.accesses_made};
}

std::shared_ptr<bounded_spins::stage> bounded_spins::stage_after(
    const turn& now, const platform::hook_reply& reply) {
  std::shared_ptr<stage>& made = now.at->next[hash_of(reply)];
  if (made != nullptr && made->relied_on.hold(now.horizon)) return made;
  made = std::make_shared<stage>(stage{ending::parts, now.at->depth + 1});
  std::vector<platform::thread_copy> threads = now.at->threads;
  std::vector<outlook> outlooks;
  for (platform::thread_copy& each : threads) {
    const auto next = foresight::of_program().advance(each, reply, now.horizon, made->relied_on);
    if (!next) return made;
    outlooks.push_back(*next);
  }
  const outlook& real = outlooks.front();
  const auto is_at_the_same_operation = [&](const outlook& each) {
    return each.hook != nullptr && each.hook->role >= platform::hook_role::atomic &&
           each.hook->size <= 8 && each.return_address == real.return_address &&
           each.arguments == real.arguments;
  };
  if (std::ranges::count(outlooks, real.identity, &outlook::identity) == std::ssize(outlooks)) {
    made->how = ending::meets;
  } else if (std::ranges::equal(outlooks, now.of->after_failure, {}, &outlook::identity)) {
    made->how = ending::fails;
  } else if (made->depth < most_operations_in_a_turn &&
             std::ranges::all_of(outlooks, is_at_the_same_operation)) {
    made->how = ending::goes_on;
    copies_ += threads.size();
    made->threads = std::move(threads);
  }
  return made;
}

void bounded_spins::after(const hooked_read& read, atomic_outcome outcome) {
  turn& now = turns_[this_execution().current_thread()];
  if (now.at == nullptr) return look_for_loop(read, outcome.value);
  const ordinary_heap scope;
  now.at = stage_after(now, read.reply_to(outcome));
  if (now.at->how == ending::goes_on) return;
  if (now.at->how == ending::parts) facts_.learn_no_bounded_spin(now.of->code);
  if (now.at->how == ending::fails && now.at->depth == 1 && read.is_idle_on(outcome.value)) {
    become(now.of->start->threads.back(), now.of->start->threads.front());
  }
  now = {};
}

// When the thread makes the same call for the second time in a row, in another state.
void bounded_spins::look_for_loop(const hooked_read& read, std::uint64_t value) {
  thread_state& me = this_thread();
  const std::span<const loop_watch::visit> visits = me.loops.visits();
  if (visits.size() < 2 || visits.back().call != visits[visits.size() - 2].call ||
      visits.back().stack_size == 0 || me.only_replays || !facts_.may_learn_reductions()) {
    return;
  }
  const ordinary_heap scope;
  const std::uintptr_t code = me.entry().return_address();
  if (!read.is_idle_on(value) || facts_.has_judged_spin_at(code) ||
      !looked_at_.insert(code ^ value << 48).second) {
    return;
  }
  if (!unroll(read, value)->start->threads.empty()) facts_.learn_bounded_spin(code, value);
}

}  // namespace fencepost::detail::instrumented
