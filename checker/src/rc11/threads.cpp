#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>
#include <system_error>

#include "rc11/explorer.hpp"

namespace fencepost::detail::rc11 {

namespace context = boost::context::detail;

void explorer::run_model() {
  begin_execution();
  run_start_ = tick_;
  replay_end_ = tick_ + graph_.size();
  for (; blocked_ != 0; blocked_ &= blocked_ - 1) waits_[std::countr_zero(blocked_)] = {};
  const int thread_count = graph_.thread_count();
  for (int number = 0; number < thread_count; ++number)
    threads_[number].next = graph_.first_of(number);
  parked_ = unjoined_ = finished_ = joined_early_ = 0;
  runnable_ = thread_bit(0);
  start_thread(threads_[0], graph_.root());
  active = this;
  switch_to(threads_[0]);
  active = nullptr;
}

void explorer::map_stack(thread& user) {
  const std::span<std::byte> stack = model_memory::stack_of(user.number, model_.stack_size);
  user.stack_top = stack.data() + stack.size();
}

void explorer::start_thread(thread& started, event& origin) const {
  started.last = &origin;
  started.context = context::make_fcontext(started.stack_top, model_.stack_size, thread_main);
}

[[gnu::flatten]] void explorer::thread_main(context::transfer_t from) {
  auto& self = *static_cast<explorer*>(from.data);
  self.previous_->context = from.fctx;
  *self.exceptions_ = {};
  const thread& me = *self.current_;
  if (me.number == 0) {
    self.run_body();
    if (me.next != nullptr) self.diverged(me.next->where);
    self.end_run(ending::complete);
  }
  const team& own = *me.member_of;
  if (own.group.interchangeable) self.follow_leader();
  self.run_member(own.group, std::popcount(own.members & (me.bit - 1)));
  self.finish_thread();
}

void explorer::switch_to(thread& next) {
  const exception_state exceptions = *exceptions_;
  model_memory::arena* const arena = model_memory::entered;
  previous_ = std::exchange(current_, &next);
  model_memory::entered = next.arena;
  if (instrumented_) [[unlikely]] {
    // Each fiber has its own `entered` there, which it restores itself.
    model_memory::entered = nullptr;
    switching_to(next);
  }
  const context::fcontext_t left = context::jump_fcontext(next.context, this).fctx;
  previous_->context = left;
  model_memory::entered = arena;
  *exceptions_ = exceptions;
}

void explorer::end_run(ending why) {
  ending_ = why;
  switch_to(home_);
  __builtin_unreachable();
}

// Null if no thread may go on.
explorer::thread* explorer::next_thread() {
  thread_set candidates = runnable_;
  if (tick_ < replay_end_) {
    for (candidates &= ~parked_; candidates != 0; candidates &= candidates - 1) {
      thread& candidate = thread_at(candidates);
      // The next event may be a later thread's, in a thread that is used again.
      const event* next = candidate.next;
      if (next == nullptr || is_ready(*next) || next->prev != candidate.last) return &candidate;
    }
    diverged(nowhere);
  }
  if (guide_) [[unlikely]] {
    if ((candidates & thread_bit(guide_->thread())) != 0) return &threads_[guide_->thread()];
    // Its turn can come only after some threads, which have no step left, have finished.
    if (!guide_->finished() || (candidates & ~parked_) != 0) candidates &= ~parked_;
    if (candidates == 0 && !guide_->finished()) departed();
  }
  return candidates != 0 ? &thread_at(candidates) : nullptr;
}

// For a thread that will not run again, so nothing of it is kept.
void explorer::leave() {
  thread* const next = next_thread();
  if (next == nullptr) end_run(ending::stalled);
  previous_ = std::exchange(current_, next);
  model_memory::entered = next->arena;
  if (instrumented_) [[unlikely]] {
    switching_to(*next);
  }
  context::jump_fcontext(next->context, this);
  __builtin_unreachable();
}

[[gnu::flatten]] void explorer::hand_over() {
  thread* const next = next_thread();
  if (next == nullptr) end_run(ending::stalled);
  if (next != current_) switch_to(*next);
}

// New events are added only to a graph that has been replayed whole.
void explorer::wait_for_turn() {
  if (tick_ >= replay_end_ && !guide_) [[likely]] {
    return;
  }
  const thread_set me = current_->bit;
  parked_ |= me;
  hand_over();
  parked_ &= ~me;
}

void explorer::block(thread_wait wait) {
  waits_[current_->number] = wait;
  blocked_ |= current_->bit;
  runnable_ &= ~current_->bit;
  leave();
}

// A thread that is used again keeps its list of events, so the thread that had it must have been
// joined in a way that happens before this spawn.
thread_set explorer::free_threads(int count, place where) {
  thread_set found = 0;
  for (int number = 1; number < thread_numbers && std::popcount(found) < count; ++number) {
    thread& candidate = threads_[number];
    if ((unjoined_ & thread_bit(number)) != 0) continue;
    if ((joined_early_ & candidate.bit) != 0 &&
        !happens_before(*candidate.joined_by, *current_->last)) {
      continue;
    }
    found |= thread_bit(number);
    try {
      if (candidate.stack_top == nullptr) map_stack(candidate);
    } catch (const std::system_error& error) {
      give_up(error.what());
    }
  }
  if (std::popcount(found) < count) {
    fail(failure_kind::misuse, fmt::format("a model may run at most {} threads", max_threads),
         where);
  }
  return found;
}

[[gnu::noinline]] event& explorer::add_spawn(const thread_group& group) {
  const ordinary_heap scope;
  wait_for_turn();
  const thread_set children = free_threads(group.count, group.where);
  event& added = append(action::spawn, event_kind::other, nullptr, {}, group.where);
  added.operand = group.count;
  graph_.finish_spawn(added, children, unjoined_ == 0);
  found_.threads = std::max(found_.threads, std::popcount(unjoined_ | children));
  commit(added);
  return added;
}

void explorer::spawn(team& started) {
  const thread_group& group = started.group;
  event* step = replay(action::spawn, nullptr, group.where);
  if (step == nullptr) step = &add_spawn(group);
  if (step->operand != static_cast<std::uint64_t>(group.count)) diverged(group.where);
  const thread_set children = started.members = step->expected;
  for (thread_set rest = children; rest != 0; rest &= rest - 1) {
    thread& child = thread_at(rest);
    child.member_of = &started;
    start_thread(child, *step);
  }
  runnable_ |= children;
  unjoined_ |= children;
  finished_ &= ~children;
  threads_start(current_->number, children);
}

void explorer::join(team& joined, place where) {
  const thread_set children = joined.members;
  if ((children & ~finished_) != 0) {
    joined.joiner = current_->number;
    runnable_ &= ~current_->bit;
    hand_over();
  }
  event* step = replay(action::join, nullptr, where);
  if (step == nullptr) {
    const ordinary_heap scope;
    step = &append(action::join, event_kind::other, nullptr, {}, where);
    graph_.finish_join(*step, children, unjoined_ == children);
    commit(*step);
  }
  unjoined_ &= ~children;
  joined_early_ = unjoined_ != 0 ? joined_early_ | children : 0;
  for (thread_set rest = unjoined_ != 0 ? children : 0; rest != 0; rest &= rest - 1) {
    threads_[std::countr_zero(rest)].joined_by = step;
  }
  threads_joined(current_->number, children);
}

[[gnu::flatten]] void explorer::run_threads(const thread_group& group) {
  team threads{group, current_->number != 0 || unjoined_ != 0};
  spawn(threads);
  join(threads, group.where);
}

// See symmetry.hpp. A wait is no leader, since what can wake it depends on its true past.
[[gnu::noinline]] void explorer::follow_leader() {
  const thread& me = *current_;
  const thread_set earlier = me.member_of->members & (me.bit - 1);
  if (earlier == 0 || !search_.symmetry || guide_) return;
  if (replay(action::follow, nullptr, nowhere) != nullptr) return;
  const ordinary_heap scope;
  wait_for_turn();
  thread& before = threads_[std::bit_width(earlier) - 1];
  const auto first_decision = [&] {
    const event* found = nullptr;
    for (const event* step = before.last; step != me.last; step = step->prev) {
      if (is_decision(*step)) found = step;
    }
    return found;
  };
  while (first_decision() == nullptr && (runnable_ & thread_bit(before.number)) != 0) {
    switch_to(before);
  }
  const event* leader = first_decision();
  event& added = append(action::follow, event_kind::other, nullptr, {}, nowhere);
  if (leader != nullptr && leader->act != action::wait) graph_.finish_follow(added, *leader);
  has_leaders_ = true;
  commit(added);
}

void explorer::finish_thread() {
  const thread& me = *current_;
  const team& own = *me.member_of;
  if (own.marks_finish) [[unlikely]] {
    mark_finish();
  }
  if (me.next != nullptr && me.next->prev == me.last) diverged(me.next->where);
  runnable_ &= ~me.bit;
  finished_ |= me.bit;
  if ((own.members & ~finished_) == 0 && own.joiner >= 0) runnable_ |= thread_bit(own.joiner);
  leave();
}

[[gnu::noinline]] void explorer::mark_finish() {
  if (replay(action::finish, nullptr, nowhere) != nullptr) return;
  const ordinary_heap scope;
  commit(append(action::finish, event_kind::other, nullptr, {}, nowhere));
}

}  // namespace fencepost::detail::rc11
