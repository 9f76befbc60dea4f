#include <bit>
#include <utility>

#include <fmt/format.h>

#include "relacy/run.hpp"

namespace fencepost::detail::relacy {
namespace {

constexpr value_type mutex_type{value_kind::mutex, 8};
constexpr value_type condition_type{value_kind::condition, 8};

event event_on(const void* address, value_type type, step_kind kind, place where) {
  return {.kind = kind, .where = where, .address = address, .type = type};
}

const char* explanation_of(wake_reason reason) {
  if (reason == wake_reason::notified) return "";
  return reason == wake_reason::timeout ? "timeout" : "spurious";
}

bool has_effect(const event& step) {
  switch (step.kind) {
    case step_kind::load:
    case step_kind::wait:
    case step_kind::failed_cas:
    case step_kind::failed_lock:
    case step_kind::read:
    case step_kind::choice:
      return false;
    default:
      return step.kind != step_kind::rmw || step.written != step.read;
  }
}

}  // namespace

// Called before each operation that another thread can see. Offering a second switch straight after
// one would only repeat executions: three pushers on a stack would take twenty times as many.
void relacy_run::preempt() {
  if (!std::exchange(self().just_scheduled, false)) simulator_->preempt();
}

void relacy_run::run_threads(const thread_group& group) {
  const ordinary_heap heap;
  const int parent = current_thread();
  const thread_set children = free_threads(group.count);
  record({.kind = step_kind::spawn, .where = group.where});
  context().state.threads_start(parent, children, group.interchangeable);
  int index = 0;
  for (thread_set rest = children; rest != 0; rest &= rest - 1) {
    const int thread = std::countr_zero(rest);
    threads_[thread] = {.doing = activity::running,
                        .spurious_left = context().model.spurious,
                        .parent = parent,
                        .group = &group,
                        .index = index++};
    simulator_->start(thread);
  }
  self().children_left = group.count;
  self().doing = activity::joining;
  simulator_->park();
  self().doing = activity::running;
  self().just_scheduled = true;
  for (thread_set rest = children; rest != 0; rest &= rest - 1) {
    simulator_->join(std::countr_zero(rest));
    threads_[std::countr_zero(rest)].doing = activity::idle;
  }
  context().state.threads_joined(parent, children);
  record({.kind = step_kind::join, .where = group.where});
}

// To Relacy a number is one thread, so it is used again only by a parent that its last thread's end
// happens before.
thread_set relacy_run::free_threads(int count) {
  thread_set found = 0;
  for (int thread = 1; thread < simulator_->threads(); ++thread) {
    if (threads_[thread].doing != activity::idle ||
        threads_[thread].end_time > simulator_->seen(thread)) {
      continue;
    }
    found |= thread_bit(thread);
    if (std::popcount(found) == count) return found;
  }
  if (simulator_->threads() < thread_numbers) end(ending::needs_more_threads);
  give_up(fmt::format("the model needs more than {} threads at once", max_threads));
}

void relacy_run::run_child(int thread) {
  thread_state& child = threads_[thread];
  simulator_->started();
  model_memory::enter(model_memory::arena_of(thread));
  run_member(*child.group, child.index);
  model_memory::enter(nullptr);
  simulator_->finished();
  child.end_time = simulator_->seen(thread);
  if (--threads_[child.parent].children_left == 0) simulator_->unpark(child.parent);
  simulator_->park();
}

int relacy_run::choose(int count, place where) {
  const ordinary_heap heap;
  const unsigned taken = decide(count);
  record({.kind = step_kind::choice, .where = where, .read = taken});
  return static_cast<int>(taken);
}

void relacy_run::begin_waiting(activity how, int step, place where) {
  self().doing = how;
  self().blocked_at = step;
  self().blocked_in = where;
}

void relacy_run::lock(const void* mutex, place where) {
  const ordinary_heap heap;
  preempt();
  location& target = find(mutex, object_kind::atomic, mutex_type);
  if (target.newest.bits != 0) {
    event step = event_on(mutex, mutex_type, step_kind::failed_lock, where);
    step.reads_from = target.newest.step;
    check_use(target, use_kind::mention, step);
    begin_waiting(activity::waiting, static_cast<int>(events_.size()) - 1, where);
    if (target.newest.bits == current_thread() + 1U) simulator_->park();
  }
  acquire(target, where);
}

bool relacy_run::try_lock(const void* mutex, place where) {
  const ordinary_heap heap;
  preempt();
  location& target = find(mutex, object_kind::atomic, mutex_type);
  if (target.newest.bits == 0) {
    acquire(target, where);
    return true;
  }
  event step = event_on(mutex, mutex_type, step_kind::failed_lock, where);
  step.read = target.newest.bits;
  step.reads_from = target.newest.step;
  check_use(target, use_kind::mention, step);
  return false;
}

void relacy_run::acquire(location& mutex, place where) {
  const std::uint64_t seen_before = others_seen();
  simulator_->lock(*mutex.state);
  self().doing = activity::running;
  event step = event_on(mutex.address, mutex_type, step_kind::lock, where);
  step.reads_from = mutex.newest.step;
  step.synchronises = others_seen() != seen_before;
  check_use(mutex, use_kind::atomic_read, step);
  set_newest(mutex, current_thread() + 1U);
}

void relacy_run::unlock(const void* mutex, place where) {
  const ordinary_heap heap;
  preempt();
  release(mutex, where);
}

void relacy_run::release(const void* mutex, place where) {
  location& target = find(mutex, object_kind::atomic, mutex_type);
  const event step = event_on(mutex, mutex_type, step_kind::unlock, where);
  if (target.newest.bits != current_thread() + 1U) {
    check_use(target, use_kind::mention, step);
    events_.back().culprit = true;
    fail(failure_kind::misuse, "a thread unlocks a mutex that it does not hold", where);
  }
  simulator_->unlock(*target.state);
  check_use(target, use_kind::atomic_read, step);
  set_newest(target, 0);
}

// The condition variable is not used on waking: once notified, it may be destroyed.
bool relacy_run::wait_for_signal(const void* condition, const void* mutex, bool timed,
                                 place where) {
  const ordinary_heap heap;
  preempt();
  location& target = find(condition, object_kind::atomic, condition_type);
  check_use(target, use_kind::mention,
            event_on(condition, condition_type, step_kind::sleep, where));
  begin_waiting(activity::waiting, static_cast<int>(events_.size()) - 1, where);
  release(mutex, where);
  const wake_reason reason = simulator_->sleep(*target.state, timed, self().spurious_left > 0);
  self().doing = activity::running;
  if (reason == wake_reason::spurious) --self().spurious_left;
  // Leaving the queue unasked is visible: a notify may now miss this thread before it locks.
  self().just_scheduled = reason == wake_reason::notified;
  event step = event_on(condition, condition_type, step_kind::wake, where);
  step.detail = explanation_of(reason);
  record(step);
  lock(mutex, where);
  return reason == wake_reason::timeout;
}

void relacy_run::signal(const void* condition, bool all, place where) {
  wake(condition, condition_type, all, where);
}

void relacy_run::notify(const void* atomic, value_type type, bool all, place where) {
  wake(atomic, type, all, where);
}

void relacy_run::wake(const void* address, value_type type, bool all, place where) {
  const ordinary_heap heap;
  preempt();
  location& target = find(address, object_kind::atomic, type);
  event step = event_on(address, type, step_kind::notify, where);
  step.detail = all ? "all" : "one";
  check_use(target, use_kind::mention, step);
  simulator_->wake(*target.state, all);
}

std::uint64_t relacy_run::wait_for_change(const atomic_op& op) {
  for (;;) {
    const std::uint64_t value = load(op, step_kind::wait);
    if (value != op.operand) return value;
    // It would load again, and the execution that loads the newest value at once is a sibling.
    if (events_.back().stale) end(ending::dropped);
    begin_waiting(activity::waiting, static_cast<int>(events_.size()) - 1, op.order.where);
    simulator_->sleep(*find(op.address, object_kind::atomic, op.type).state, false, false);
    self().doing = activity::running;
    self().just_scheduled = true;
  }
}

// A failed evaluation has no effect, so the thread blocks until something that it read changes. If
// nothing does, that is a livelock. Relacy's yield is no use here: it hides stale values from all
// later loads, and tells a livelock from a long run only by its length.
void relacy_run::attempt_failed(std::uint64_t mark, place where) {
  const ordinary_heap heap;
  const int thread = current_thread();
  std::vector<location*>& watched = watched_[thread];
  watched.clear();
  int last_read = -1;
  bool by_chance = false;
  bool outdated = false;
  for (std::size_t i = mark; i < events_.size(); ++i) {
    event& step = events_[i];
    if (step.thread != thread || step.kind == step_kind::fence) continue;
    location* target = step.address != nullptr ? &locations_[step.address] : nullptr;
    if (target != nullptr && is_local(*target, mark)) continue;
    if (has_effect(step)) {
      step.culprit = true;
      fail(failure_kind::misuse, "a failed evaluation of spin_until's predicate wrote something",
           where);
    }
    by_chance |= step.stale || step.spurious || step.kind == step_kind::choice;
    if (target == nullptr) continue;
    outdated |= step.object == object_kind::atomic && step.read != target->newest.bits;
    watched.push_back(target);
    last_read = static_cast<int>(i);
  }
  if (by_chance || (outdated && !context().model.relacy_preemptions)) end(ending::dropped);
  if (outdated) return;
  for (location* each : watched) each->spinners |= thread_bit(thread);
  begin_waiting(activity::spinning, last_read, where);
  simulator_->park();
  self().just_scheduled = true;
}

// Whether the current thread constructed it during the evaluation that began at `mark`.
bool relacy_run::is_local(const location& target, std::size_t mark) const {
  return target.constructed >= static_cast<int>(mark) &&
         events_[target.constructed].thread == current_thread();
}

// A full search also has the execution in which the spinners first look after this change, and so
// drops this one. Under a bound that execution may cost a preemption too many, so they look again.
void relacy_run::changed(location& target) {
  if (!context().model.relacy_preemptions) end(ending::dropped);
  for (thread_set rest = target.spinners; rest != 0; rest &= rest - 1) {
    const int thread = std::countr_zero(rest);
    for (location* each : watched_[thread]) each->spinners &= ~thread_bit(thread);
    threads_[thread].doing = activity::running;
    simulator_->unpark(thread);
  }
}

}  // namespace fencepost::detail::relacy
