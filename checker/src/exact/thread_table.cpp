#include "exact/thread_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <system_error>

#include "exact/inferred_symmetry.hpp"
#include "search/symmetry.hpp"

namespace fencepost::detail::exact {

thread_table::thread_table(model_run& model, scheduler& threads, recorder& events,
                           failure_log& failures)
    : model_(model),
      context_(model.context()),
      scheduler_(threads),
      recorder_(events),
      failures_(failures),
      followers_(inferred_followers(context_.search)) {
  map_stack(0);
}

void thread_table::map_stack(int number) {
  scheduler_.thread(number).fiber.set_up(model_memory::stack_of(number, context_.model.stack_size),
                                         thread_main, this);
  entries_[number].arena = model_memory::arena_of(number);
}

[[gnu::flatten]] void thread_table::thread_main(void* table) {
  auto& self = *static_cast<thread_table*>(table);
  const model_thread& me = self.scheduler_.current();
  const entry& own = self.entries_[me.number];
  model_memory::enter(own.arena);
  if (me.number == 0) {
    self.model_.run_body();
    if (me.next != nullptr) self.failures_.diverged(me.next->where);
    self.scheduler_.end_run(run_end::complete);
  }
  const team& members = *own.member_of;
  const bool is_declared = members.group_.interchangeable;
  self.scheduler_.current().is_interchangeable =
      is_declared || ((self.followers_ | self.followers_ >> 1) & me.bit) != 0;
  if (is_declared || (self.followers_ & me.bit) != 0) self.follow_leader(members);
  self.model_.run_member(members.group_, std::popcount(members.members_ & (me.bit - 1)));
  self.finish(members);
}

// A number that is used again keeps its list of events, so the thread that had it must have been
// joined in a way that happens before this spawn.
thread_set thread_table::free_numbers(int count, place where) {
  thread_set found = 0;
  for (int number = 1; number < thread_numbers && std::popcount(found) < count; ++number) {
    if ((scheduler_.unjoined() & thread_bit(number)) != 0) continue;
    if ((joined_early_ & thread_bit(number)) != 0 &&
        !happens_before(*entries_[number].joined_by, *scheduler_.current().last)) {
      continue;
    }
    found |= thread_bit(number);
  }
  if (std::popcount(found) < count) {
    failures_.fail(failure_kind::misuse,
                   fmt::format("a model may run at most {} threads", max_threads), where);
  }
  return found;
}

[[gnu::noinline]] event& thread_table::add_spawn(const thread_group& group) {
  const ordinary_heap scope;
  event& added = recorder_.append(operation::spawn, event_kind::spawn, group.where);
  // Which numbers are free depends on the order of the threads, which a replay does not keep.
  thread_set children =
      scheduler_.order() != nullptr ? scheduler_.order()->children(added.thread) : 0;
  if (children == 0) children = free_numbers(group.count, group.where);
  if ((children & (scheduler_.unjoined() | thread_bit(0))) != 0) failures_.diverged(group.where);
  try {
    for (const int child : each_thread(children)) {
      if (entries_[child].arena == nullptr) map_stack(child);
    }
  } catch (const std::system_error& error) {
    failures_.give_up(error.what());
  }
  scheduler_.events().finish_spawn(added, children, scheduler_.unjoined() == 0);
  most_running_ = std::max(most_running_, std::popcount(scheduler_.unjoined() | children));
  recorder_.commit(added);
  return added;
}

void thread_table::spawn(team& started) {
  const thread_group& group = started.group_;
  event* step = recorder_.replay(operation::spawn, group.where);
  if (step == nullptr) step = &add_spawn(group);
  const thread_set children = step->threads.children;
  if (std::popcount(children) != group.count) failures_.diverged(group.where);
  started.members_ = children;
  started.spawn_ = step;
  scheduler& threads = scheduler_;
  for (const int child : each_thread(children)) {
    entries_[child].member_of = &started;
    threads.thread(child).begin_after(*step);
  }
  threads.start(children);
  finished_ &= ~children;
  context_.state.threads_start(scheduler_.current().number, children, group.interchangeable);
}

void thread_table::join(team& joined, place where) {
  const thread_set children = joined.members_;
  const int me = scheduler_.current().number;
  if ((children & ~finished_) != 0) {
    joined.joiner_ = me;
    scheduler_.sleep();
  }
  event* step = recorder_.replay(operation::join, where);
  if (step == nullptr) {
    const ordinary_heap scope;
    step = &recorder_.append(operation::join, event_kind::join, where);
    scheduler_.events().finish_join(*step, children, scheduler_.unjoined() == children);
    recorder_.commit(*step);
  }
  scheduler_.joined(children);
  if (scheduler_.unjoined() == 0) {
    joined_early_ = 0;
  } else {
    joined_early_ |= children;
    for (const int child : each_thread(children)) entries_[child].joined_by = step;
  }
  context_.state.threads_joined(me, children);
}

bool thread_table::is_known(const team& started) const {
  return happens_before(*started.spawn_, *scheduler_.current().last);
}

// See search/symmetry.hpp. A wait is no leader, since what can wake it depends on its true prefix.
// A core tells its threads apart, so the search from one does without the reduction.
[[gnu::noinline]] void thread_table::follow_leader(const team& own) {
  const model_thread& me = scheduler_.current();
  const thread_set earlier = own.members_ & (me.bit - 1);
  if (earlier == 0 || !context_.search.symmetry || scheduler_.order() != nullptr ||
      scheduler_.events().has_core()) {
    return;
  }
  if (recorder_.replay(operation::follow, nowhere) != nullptr) return;
  const ordinary_heap scope;
  scheduler_.wait_for_turn();
  model_thread& before = scheduler_.thread(static_cast<int>(std::bit_width(earlier)) - 1);
  const auto first_decision = [&] {
    const event* found = nullptr;
    for (const event* step = before.last; step != me.last; step = step->prev) {
      if (is_decision(*step)) found = step;
    }
    return found;
  };
  while (first_decision() == nullptr && scheduler_.is_runnable(before.number)) {
    scheduler_.yield_to(before);
  }
  const event* leader = first_decision();
  event& added = recorder_.append(operation::follow, event_kind::follow, nowhere);
  if (leader != nullptr && !leader->waits_by(wait_rule::while_equal)) {
    scheduler_.events().finish_follow(added, *leader);
  }
  recorder_.look_for_leaders();
  recorder_.commit(added);
}

void thread_table::finish(const team& own) {
  const model_thread& me = scheduler_.current();
  if (own.marks_finish_) [[unlikely]] {
    mark_finish();
  }
  if (me.next != nullptr && me.next->prev == me.last) failures_.diverged(me.next->where);
  finished_ |= me.bit;
  if ((own.members_ & ~finished_) == 0 && own.joiner_ >= 0) scheduler_.wake(own.joiner_);
  scheduler_.exit();
}

[[gnu::noinline]] void thread_table::mark_finish() {
  if (recorder_.replay(operation::finish, nowhere) != nullptr) return;
  const ordinary_heap scope;
  recorder_.commit(recorder_.append(operation::finish, event_kind::finish, nowhere));
}

}  // namespace fencepost::detail::exact
