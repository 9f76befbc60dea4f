#include <fmt/core.h>

#include "rc11/explorer.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::rc11 {
namespace {

// Constructions and destructions do not count as steps, so they need a limit of their own.
constexpr std::uint32_t max_lifetime_events = 8'000'000;

access_kind access_of(atomic_kind kind) {
  if (kind == atomic_kind::store) return access_kind::store;
  return kind <= atomic_kind::wait ? access_kind::load : access_kind::rmw;
}

bool is_harmless_in_failed_attempt(const event& step) {
  if (step.kind != event_kind::write) return true;
  if (step.rmw) return step.value == step.prev->value;
  const bool is_local =
      model_memory::contains(step.address) && !model_memory::is_heap(step.address);
  return is_local && (step.act == action::construct || step.act == action::destroy);
}

}  // namespace

// Call it inside an ordinary_heap, and commit() the event when it is filled in.
event& explorer::append(action act, event_kind kind, const void* address, value_type type,
                        place where) {
  wait_for_turn();
  thread& me = *current_;
  const bool counts = act != action::construct && act != action::destroy;
  const std::uint32_t steps = me.last->thread == me.number ? me.last->steps : 0;
  if (counts ? steps >= model_.max_steps : me.last->index >= steps + max_lifetime_events)
      [[unlikely]] {
    exceed_limit(counts, where);
  }
  location* loc = nullptr;
  if (kind != event_kind::other)
    loc = instrumented_ ? &locate(address, type) : &graph_.locate(address, type);
  event& added = graph_.append(me.number, *me.last, act, kind, loc);
  if (me.after_plain_access) added.elsewhere = me.last;
  added.steps += counts ? 1 : 0;
  added.address = address;
  added.type = type;
  added.object = object_kind::atomic;
  added.where = where;
  return added;
}

[[gnu::cold, gnu::noinline]] void explorer::exceed_limit(bool by_steps, place where) {
  if (!by_steps) {
    give_up(fmt::format("thread {} constructed and destroyed more than {} atomics and cells",
                        current_->number, max_lifetime_events));
  }
  give_up(fmt::format(
      "thread {} took more than {} steps (.max_steps), the last at {}. If that is a spin loop, {}",
      current_->number, model_.max_steps,
      to_string(where.file != nullptr ? describe(where) : describe_caller()),
      instrumented_ ? "each turn of it changes something, such as a count, so it never repeats"
                    : "write it with fencepost::spin_until"));
}

[[gnu::cold, gnu::noinline]] void explorer::steer(event& added) {
  const guide::turn turn = guide_->take(added);
  if (!tree_.steer(added, turn.distance, turn.variant)) departed();
  if (added.where.file == nullptr && added.where.line != 0) callers_[&added] = describe_caller();
}

void explorer::commit(event& added) {
  if (guide_) steer(added);
  take_step(added);
  if (tree_.in_foreign_part()) [[unlikely]] {
    end_run(ending::foreign);
  }
  if (added.loc == nullptr) return;
  event& access = graph_.newest();
  if (added.rmw) take_step(access);
  const event* other = find_conflict(access, unjoined_ == 0);
  if (other != nullptr || (model_memory::contains(added.address) && added.act != action::wake &&
                           model_memory::is_freed(added.address))) [[unlikely]] {
    note_conflict(access, other);
    end_run(ending::failed);
  }
}

site& explorer::use_site(const order_ref& order, access_kind access, bool cas_failure) {
  site& used = sites_.find(order, access, cas_failure);
  if (!used.legal) require_legal(used, order.where);
  if (unjoined_ != 0) used.use.in_parallel = true;
  return used;
}

[[gnu::flatten]] event& explorer::add_atomic(const atomic_op& op) {
  const ordinary_heap scope;
  const access_kind access = access_of(op.kind);
  site& success = use_site(op.order, access);
  site* const failure =
      op.failure != nullptr ? &use_site(*op.failure, access_kind::load, true) : nullptr;
  event& added = append(action_of(op.kind),
                        access == access_kind::store ? event_kind::write : event_kind::read,
                        op.address, op.type, op.order.where);
  added.operand = op.operand;
  added.expected = op.expected;
  added.success_site = &success;
  added.failure_site = failure;
  added.success_mode = mode::of(success.order);
  // Releasing means nothing to a read, so one order serves for a CAS's failure as it is.
  added.failure_mode = failure != nullptr ? mode::of(failure->order) : added.success_mode;
  if (has_leaders_) added.leader = leader_of(added);
  if (access != access_kind::load) find_load_buffering(graph_, added, load_buffering_);
  if (access == access_kind::store) {
    graph_.finish_write(added, op.operand, added.success_mode);
    tree_.add_write(added);
  } else {
    tree_.add_read(added);
  }
  commit(added);
  return added;
}

// Most operations of most runs are replayed, with nothing to wait for; this is replay() for them.
atomic_outcome explorer::perform(const atomic_op& op) {
  thread& me = *current_;
  event* const step = me.next;
  if (step == nullptr || step->quick_act != action_of(op.kind) || step->address != op.address ||
      step->operand != op.operand || step->expected != op.expected || step->prev != me.last ||
      !is_ready(*step)) {
    return perform_slowly(op);
  }
  event* last = step;
  step->ran = ++tick_;
  if (step->rmw) {
    last = step->successor;
    last->ran = ++tick_;
  }
  me.last = last;
  me.next = last->successor;
  return {step->value, step->rmw};
}

[[gnu::noinline]] atomic_outcome explorer::perform_slowly(const atomic_op& op) {
  const event* step = replay(action_of(op.kind), op.address, op.order.where);
  if (step == nullptr) {
    step = &add_atomic(op);
  } else if ((step->operand != op.operand || step->expected != op.expected) &&
             op.type.kind != value_kind::opaque) [[unlikely]] {
    diverged(op.order.where);
  }
  if (op.kind == atomic_kind::wait && blocks(*step, *step->source)) [[unlikely]] {
    block({waiting::at_last_event});
  }
  return {step->value, step->rmw};
}

[[gnu::flatten]] event& explorer::add_plain(const plain_op& op) {
  const ordinary_heap scope;
  const bool reads = op.kind == plain_kind::read;
  event& added = append(action_of(op.kind), reads ? event_kind::touch : event_kind::write,
                        op.address, op.type, op.where);
  added.object = op.object;
  if (reads) {
    graph_.touch(added, *added.loc->co.back());
    added.value = op.object == object_kind::atomic ? added.source->value : op.value;
  } else {
    graph_.finish_write(added, op.value, 0);
    tree_.add_write(added);
  }
  commit(added);
  return added;
}

std::uint64_t explorer::access(const plain_op& op) {
  const event* step = replay(action_of(op.kind), op.address, op.where);
  if (step == nullptr) return add_plain(op).value;
  if (step->kind == event_kind::write && step->value != op.value &&
      op.type.kind != value_kind::opaque) [[unlikely]] {
    diverged(op.where);
  }
  return step->value;
}

void explorer::fence(const order_ref& order) {
  if (replay(action::fence, nullptr, order.where) != nullptr) return;
  const ordinary_heap scope;
  site& used = use_site(order, access_kind::fence);
  event& added = append(action::fence, event_kind::other, nullptr, {}, order.where);
  added.success_site = &used;
  graph_.finish_fence(added, mode::of(used.order));
  commit(added);
}

void explorer::notify(const void* atomic, value_type type, bool all, place where) {
  const action act = all ? action::notify_all : action::notify_one;
  if (replay(act, atomic, where) != nullptr) return;
  const ordinary_heap scope;
  event& added = append(act, event_kind::touch, atomic, type, where);
  graph_.touch(added, *added.loc->co.back()->plain_base);
  commit(added);
}

// A read of a mutex or a condition variable, which may go on to write.
const event& explorer::synchronise(action act, const void* address, value_kind kind, place where) {
  if (const event* step = replay(act, address, where)) return *step;
  const ordinary_heap scope;
  event& added = append(act, event_kind::read, address, {kind, 1}, where);
  added.operand = thread_bit(added.thread);
  added.success_mode = kind == value_kind::mutex ? mode::acquire : 0;
  added.failure_mode = 0;
  if (has_leaders_) added.leader = leader_of(added);
  tree_.add_read(added);
  commit(added);
  return added;
}

void explorer::lock(const void* mutex, place where) {
  if (!synchronise(action::lock, mutex, value_kind::mutex, where).rmw) {
    block({waiting::at_last_event});
  }
}

bool explorer::try_lock(const void* mutex, place where) {
  return synchronise(action::try_lock, mutex, value_kind::mutex, where).rmw;
}

void explorer::unlock(const void* mutex, place where) {
  if (replay(action::unlock, mutex, where) != nullptr) return;
  const ordinary_heap scope;
  event& added = append(action::unlock, event_kind::write, mutex, {value_kind::mutex, 1}, where);
  const event& holder = *added.loc->co.back();
  graph_.finish_write(added, 0, mode::release);
  tree_.add_write(added);
  commit(added);
  if (!holder.rmw || holder.thread != added.thread) {
    fail(failure_kind::misuse, "a thread unlocked a mutex that it does not hold", where);
  }
}

// A wait that ends by itself never joins the waiters, as if it had ended before any notify came.
bool explorer::wait_for_signal(const void* condition, const void* mutex, bool timed, place where) {
  const bool spurious = model_.spurious != 0 && decide(action::spurious_wake, 2, where) != 0;
  bool timed_out = !spurious && timed && decide(action::timeout, 2, where) != 0;
  const bool sleeps = !spurious && !timed_out;
  if (sleeps) synchronise(action::sleep, condition, value_kind::condition, where);
  unlock(mutex, where);
  if (sleeps) {
    const event& wake = synchronise(action::wake, condition, value_kind::condition, where);
    if (blocks(wake, *wake.source)) block({timed ? waiting::discarded : waiting::at_last_event});
    // The deadline may pass after a notify has been used up on this thread.
    timed_out = timed && decide(action::timeout, 2, where) != 0;
  }
  lock(mutex, where);
  return timed_out;
}

void explorer::signal(const void* condition, bool all, place where) {
  synchronise(all ? action::signal_all : action::signal_one, condition, value_kind::condition,
              where);
}

std::uint64_t explorer::decide(action act, std::uint32_t count, place where) {
  if (const event* step = replay(act, nullptr, where)) {
    if (step->operand != count) diverged(where);
    return step->value;
  }
  const ordinary_heap scope;
  event& added = append(act, event_kind::other, nullptr, {}, where);
  added.operand = count;
  const bool allowed = !added.may_spend() || tree_.may_be_spurious(added);
  tree_.add_choice(added, allowed ? count : 1);
  commit(added);
  return added.value;
}

int explorer::choose(int count, place where) {
  return static_cast<int>(decide(action::choice, static_cast<std::uint32_t>(count), where));
}

// A thread that stops after a pinned event stays stopped in the whole subtree, and whatever the
// others could get wrong there, they also get wrong where that event took its default.
void explorer::discard() {
  if (current_->last->pinned && !guide_) end_run(ending::pruned);
  block({waiting::discarded});
}

void explorer::attempt_failed(std::uint64_t mark, place where) {
  const thread& me = *current_;
  for (auto index = static_cast<std::uint32_t>(mark); index < me.done(); ++index) {
    const event& step = *(*me.events)[index];
    if (is_harmless_in_failed_attempt(step)) continue;
    fail(failure_kind::misuse,
         "a failed evaluation of spin_until's predicate wrote something other than the value that "
         "it read",
         step.where.file != nullptr ? step.where : where);
  }
  wait_in_loop(static_cast<std::uint32_t>(mark), where);
}

void explorer::wait_in_loop(std::uint32_t mark, place where) {
  if (current_->done() > mark && current_->last->pinned && !guide_) end_run(ending::pruned);
  block({waiting::spinning, mark, where});
}

}  // namespace fencepost::detail::rc11
