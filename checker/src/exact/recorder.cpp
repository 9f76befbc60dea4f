#include "exact/recorder.hpp"

#include <fmt/format.h>

#include "analysis/races.hpp"
#include "exact/endless_loops.hpp"
#include "exact/inferred_symmetry.hpp"
#include "runtime/model_memory.hpp"
#include "runtime/symbols.hpp"
#include "search/symmetry.hpp"

namespace fencepost::detail::exact {
namespace {

// Constructions and destructions do not count as steps, so they need a limit of their own.
constexpr std::uint32_t max_lifetime_events = 8'000'000;

bool counts_as_step(operation op) { return op != operation::construct && op != operation::destroy; }

update_rule update_rule_of(atomic_kind kind) {
  switch (kind) {
    case atomic_kind::load:
    case atomic_kind::wait:
    case atomic_kind::store:
      return update_rule::never;
    case atomic_kind::strong_cas:
      return update_rule::if_equal;
    case atomic_kind::weak_cas:
      return update_rule::if_equal_weakly;
    default:
      return update_rule::always;
  }
}

access_kind access_kind_of(atomic_kind kind) {
  if (kind == atomic_kind::store) return access_kind::store;
  return update_rule_of(kind) == update_rule::never ? access_kind::load : access_kind::rmw;
}

}  // namespace

recorder::recorder(search_context& context, const front_end_traits& front_end,
                   exploration_tree& tree, scheduler& threads, failure_log& failures)
    : context_(context),
      front_end_(front_end),
      max_steps_(context.model.max_steps),
      tree_(tree),
      scheduler_(threads),
      failures_(failures),
      warns_of_cycles_(!allows_cycles(context.memory_model)),
      // The audit has to see each order that a failed attempt runs with.
      skips_idle_reads_(context.search.reductions && !context.search.survey) {
  // Each of a class of threads has to be tested on the other alternatives.
  if (inferred_followers(context.search) != 0) tree_.limit_foresight();
}

[[gnu::noinline]] void recorder::wait_for_turn(script::announcement next) {
  next.thread = scheduler_.current().number;
  if (script_ == nullptr || script_->announce(next)) scheduler_.wait_for_turn();
}

// The next of the threads of search/symmetry.hpp waits for this one's first decision.
bool recorder::may_park() const {
  if (!context_.search.reductions || scheduler_.order() != nullptr || scheduler_.unjoined() == 0)
    return false;
  const model_thread& me = scheduler_.current();
  if (!me.is_interchangeable) return true;
  const event* step = me.last;
  while (!is_decision(*step)) step = step->prev;
  return step->thread == me.number;
}

// This only changes the order in which events are added, so it leaves out no execution. It spares
// the search all that other threads could do while this one stood blocked on a write that is not
// the last.
template <class Test>
void recorder::park_while(const void* address, value_type type, bool hurries, Test would_wait) {
  if (!may_park()) return;
  for (;;) {
    scheduler_.wait_for_turn();
    const location& loc = locate(address, type);
    if (!would_wait(*loc.co.back()) || !scheduler_.park(loc, hurries)) return;
  }
}

// A signalled thread can read only the signal itself, so it must not wait for the next write.
void recorder::park_while_blocked(const access_payload& read) {
  if (read.rule.waits == wait_rule::never) return;
  park_while(read.address, read.type, read.rule.waits == wait_rule::until_cleared,
             [&](const event& latest) {
               const bool is_cleared = read.rule.waits == wait_rule::until_cleared &&
                                       (latest.value & read.expected) == 0;
               return !is_cleared && blocks(read, latest, latest.value);
             });
}

update_rule recorder::allowed_here(update_rule updates) const {
  const bool must_succeed = updates == update_rule::if_equal_weakly &&
                            !front_end_.set_up_may_fail && scheduler_.unjoined() == 0;
  return must_succeed ? update_rule::if_equal : updates;
}

void recorder::place_read(event& read, spin_test* spins) {
  if (script_ != nullptr) [[unlikely]] {
    return script_->add_access(read);
  }
  tree_.add_read(read, skips_idle_reads_ ? spins : nullptr);
}

void recorder::place_write(event& write) {
  if (script_ != nullptr) [[unlikely]] {
    return script_->add_access(write);
  }
  tree_.add_write(write);
}

// For a new read or atomic store. No cycle passes through a thread that runs alone.
void recorder::note_possible_cycles(event& access) {
  const bool reads = access.kind == event_kind::read;
  const bool may_write = !reads || access.access.rule.updates != update_rule::never;
  if (warns_of_cycles_) {
    if (may_write && access.is_atomic() && !access.access.rule.keeps_order && !control_->is_long())
      find_load_buffering(scheduler_.events(), access, load_buffering_);
    return;
  }
  if (has_seen_overtaking_ || scheduler_.unjoined() == 0) return;
  has_seen_overtaking_ = may_write && access.open_reads.has_other_than(access.loc->number) &&
                         access.access.may_overtake();
  if (reads && access.access.may_be_overtaken()) access.open_reads.add(access.loc->number);
}

void recorder::check_limits(operation op, place where) {
  const model_thread& me = scheduler_.current();
  const bool counts = counts_as_step(op);
  const std::uint32_t steps = me.last->thread == me.number ? me.last->steps : 0;
  // The search goes one turn further into such a loop with each run.
  if (constexpr std::uint32_t suspiciously_many = 256;
      steps >= suspiciously_many && std::exchange(is_first_of_run_, false)) {
    look_for_endless_loop(true);
  }
  if (counts ? steps >= max_steps_ : me.last->index >= steps + max_lifetime_events) [[unlikely]] {
    if (!control_->has_own_limit()) exceed_limit(counts, where);
  }
}

[[gnu::cold, gnu::noinline]] void recorder::look_for_endless_loop(bool needs_old_values) {
  const std::optional<search_share>& share = context_.search.share;
  if (front_end_.bounds_endless_loops && context_.search.reductions &&
      scheduler_.order() == nullptr && !(share && share->counts_each_core)) {
    endless_loops::look_behind(*scheduler_.current().last, needs_old_values, context_);
  }
}

[[gnu::cold, gnu::noinline]] void recorder::exceed_limit(bool by_steps, place where) {
  const int thread = scheduler_.current().number;
  if (!by_steps) {
    failures_.give_up(
        fmt::format("thread {} constructed and destroyed more than {} atomics and cells", thread,
                    max_lifetime_events));
  }
  look_for_endless_loop(false);
  failures_.give_up(fmt::format(
      "thread {} took more than {} steps (.max_steps), the last at {}. If that is a spin loop, {}",
      thread, max_steps_, to_string(where.file != nullptr ? describe(where) : describe_caller()),
      front_end_.advice_on_spinning));
}

event& recorder::append_after_last(operation op, event_kind kind, location* loc, place where) {
  const model_thread& me = scheduler_.current();
  event& added = scheduler_.events().append(me.number, *me.last, op, kind, loc);
  if (me.after_plain_access) added.prev_other_loc = me.last;
  added.steps += counts_as_step(op) ? 1 : 0;
  added.where = where;
  return added;
}

event& recorder::append(operation op, event_kind kind, place where, const site* at) {
  if (scheduler_.must_wait_for_turn()) wait_for_turn({.op = op, .at = at});
  check_limits(op, where);
  return append_after_last(op, kind, nullptr, where);
}

location& recorder::locate(const void* address, value_type type) {
  if (memory_ != nullptr) {
    if (const auto seen = memory_->object_at(address, type)) {
      return scheduler_.events().locations().locate(address, *seen);
    }
  }
  return scheduler_.events().locations().locate(address, type);
}

event& recorder::append_access(operation op, event_kind kind, atomicity how, const void* address,
                               value_type type, place where, const site* at,
                               std::uint64_t operand) {
  if (scheduler_.must_wait_for_turn()) [[unlikely]] {
    wait_for_turn({.op = op, .address = address, .at = at, .operand = operand});
  }
  check_limits(op, where);
  event& added = append_after_last(op, kind, &locate(address, type), where);
  added.atomicity = how;
  added.access = {address, 0, 0, type, object_kind::atomic, {}};
  return added;
}

[[gnu::cold, gnu::noinline]] void recorder::note_step(const event& step) {
  const bool spawns = step.kind == event_kind::spawn;
  if (failures_.are(errors::ignored) || step.kind == event_kind::finish ||
      (!spawns && !control_->shows_newest_step())) {
    return;
  }
  const ordinary_heap scope;
  step_notes& notes = failures_.notes();
  // An array's elements are made and destroyed by one call, and there may be millions.
  const bool repeats =
      !counts_as_step(step.op) && step.prev->op == step.op &&
      step.prev->where.line == step.where.line &&
      static_cast<const std::byte*>(step.prev->access.address) + step.access.type.size ==
          step.access.address;
  const bool accesses = step.loc != nullptr;
  notes.of(step).note =
      repeats ? notes.of(*step.prev).note
              : context_.state.note(step.thread, spawns ? occasion::spawn : occasion::step,
                                    accesses ? step.access.address : nullptr,
                                    step.kind == event_kind::write ? step.value
                                    : accesses                     ? step.access.operand
                                                                   : 0);
}

void recorder::commit(event& added) {
  if (!control_->decide(added)) [[unlikely]] {
    scheduler_.end_run(run_end::abandoned);
  }
  if (is_described_) [[unlikely]] {
    added.fast_op = operation::none;  // so that replay() notes it again
    note_step(added);
  }
  scheduler_.take(added);
}

void recorder::commit_access(event& added) {
  commit(added);
  const event& access = scheduler_.events().newest();
  if (access.kind == event_kind::write) scheduler_.unpark_readers_of(*access.loc);
  const event* other = find_conflict(access, scheduler_.unjoined() == 0);
  const void* const address = added.access.address;
  if (!failures_.are(errors::reported)) failures_.check_allocated(address, added.where);
  if (other != nullptr || (model_memory::is_heap(address) && needs_live_object(added) &&
                           model_memory::is_freed(address))) [[unlikely]] {
    failures_.conflict(access, other);
  }
}

event& recorder::commit_read(event& added) {
  if (has_leaders_) added.leader = leader_of(added);
  note_possible_cycles(added);
  place_read(added);
  commit_access(added);
  return added;
}

site& recorder::use_site(const order_ref& order, access_kind access, bool cas_failure) {
  site& used = context_.sites.find(order, access, cas_failure);
  if (!used.legal) [[unlikely]] {
    failures_.fail(failure_kind::misuse, describe_illegal(used), order.where);
  }
  if (!failures_.are(errors::ignored)) {
    used.is_reached = true;
    if (scheduler_.unjoined() != 0) used.use.in_parallel = true;
  }
  return used;
}

[[gnu::flatten]] event& recorder::add_atomic(const atomic_op& op) {
  const ordinary_heap scope;
  const bool stores = op.kind == atomic_kind::store;
  site& success = use_site(op.order, access_kind_of(op.kind));
  site* const failure =
      op.failure != nullptr ? &use_site(*op.failure, access_kind::load, true) : nullptr;
  spin_test* const spins = context_.search.reductions ? scheduler_.current().spins : nullptr;
  if (op.kind == atomic_kind::wait) {
    park_while(op.address, op.type, false,
               [&](const event& latest) { return latest.value == op.operand; });
  } else if (spins != nullptr) {
    park_while(op.address, op.type, false,
               [&](const event& latest) { return spins->spins_on(latest.value); });
  }
  event& added =
      append_access(operation_of(op.kind), stores ? event_kind::write : event_kind::read,
                    atomicity::atomic, op.address, op.type, op.order.where, &success, op.operand);
  added.success_site = &success;
  added.failure_site = failure;
  const std::uint8_t success_mode = mode::of(success.order);
  // Releasing means nothing to a read, so one order serves for a CAS's failure as it is.
  added.access.rule = {allowed_here(update_rule_of(op.kind)), wait_rule::never, op.kind,
                       success_mode, failure != nullptr ? mode::of(failure->order) : success_mode};
  if (op.order.origin == order_origin::machine) scheduler_.events().note_machine_access(added);
  if (op.kind == atomic_kind::wait) {
    added.access.rule.waits = wait_rule::while_equal;
    added.access.expected = op.operand;
    added.fast_op = operation::none;
  } else {
    added.access.operand = op.operand;
    added.access.expected = op.expected;
  }
  if (has_leaders_) added.leader = leader_of(added);
  note_possible_cycles(added);
  if (stores) {
    scheduler_.events().finish_write(added, op.operand, success_mode);
    place_write(added);
  } else {
    place_read(added, spins);
  }
  commit_access(added);
  return added;
}

[[gnu::flatten]] event& recorder::add_plain(const plain_op& op) {
  const ordinary_heap scope;
  const bool reads = op.kind == plain_kind::read;
  event& added =
      append_access(operation_of(op.kind), reads ? event_kind::passive_read : event_kind::write,
                    atomicity::plain, op.address, op.type, op.where);
  added.access.object = op.object;
  if (reads) {
    scheduler_.events().read_passively(added, *added.loc->co.back());
    added.value = op.object == object_kind::atomic ? added.source->value : op.value;
  } else {
    scheduler_.events().finish_write(added, op.value, mode::relaxed);
    place_write(added);
  }
  commit_access(added);
  return added;
}

event& recorder::add_internal_read(const internal_op& op, place where) {
  const ordinary_heap scope;
  park_while_blocked(
      {op.address, op.operand, op.expected, {op.object, 1}, object_kind::atomic, op.rule});
  event& added = append_access(op.op, event_kind::read, atomicity::internal, op.address,
                               {op.object, 1}, where);
  added.access.operand = op.operand;
  added.access.expected = op.expected;
  added.access.rule = op.rule;
  added.access.rule.updates = allowed_here(op.rule.updates);
  return commit_read(added);
}

event& recorder::add_internal_write(const internal_op& op, place where) {
  const ordinary_heap scope;
  event& added = append_access(op.op, event_kind::write, atomicity::internal, op.address,
                               {op.object, 1}, where);
  scheduler_.events().finish_write(added, op.operand, mode::release);
  place_write(added);
  commit_access(added);
  return added;
}

event& recorder::add_transition(const transition_op& op, place where) {
  const ordinary_heap scope;
  site* success = nullptr;
  site* failure = nullptr;
  read_rule rule{.updates = update_rule::by_transition,
                 .waits = op.waits ? wait_rule::until_possible : wait_rule::never,
                 .function = op.function,
                 .update_mode = op.update_mode,
                 .read_mode = op.read_mode,
                 .keeps_order = op.keeps_order,
                 .ends_release_sequence = op.ends_release_sequence,
                 .may_follow_free = op.may_follow_free};
  if (const atomic_op* whole = op.part_of) {
    success = &use_site(whole->order, access_kind_of(whole->kind), op.is_cas_failure);
    if (whole->failure != nullptr) failure = &use_site(*whole->failure, access_kind::load, true);
    rule.update_mode &= mode::of(success->order);
    rule.read_mode &= mode::of((failure != nullptr ? failure : success)->order);
  }
  const access_payload access{op.address,          op.operand, op.expected, op.type,
                              object_kind::atomic, rule,       op.rule};
  park_while_blocked(access);
  event& added = append_access(op.op, event_kind::read,
                               success != nullptr ? atomicity::atomic : atomicity::internal,
                               op.address, op.type, where, success, op.operand);
  added.success_site = success;
  added.failure_site = failure;
  added.access = access;
  if (success != nullptr && success->origin == order_origin::machine) {
    scheduler_.events().note_machine_access(added);
  }
  return commit_read(added);
}

void recorder::add_notify(const internal_op& op, value_type type, place where) {
  const ordinary_heap scope;
  event& added =
      append_access(op.op, event_kind::passive_read, atomicity::internal, op.address, type, where);
  added.access.rule = op.rule;
  scheduler_.events().read_passively(added, *added.loc->co.back()->plain_base);
  commit_access(added);
}

void recorder::add_fence(const order_ref& order) {
  const ordinary_heap scope;
  site& used = use_site(order, access_kind::fence);
  event& added = append(operation::fence, event_kind::fence, order.where, &used);
  added.success_site = &used;
  scheduler_.events().finish_fence(added, mode::of(used.order));
  commit(added);
}

event& recorder::add_choice(operation op, choice_payload choice, place where) {
  const ordinary_heap scope;
  event& added = append(op, event_kind::choice, where);
  added.choice = choice;
  if (script_ != nullptr) {
    script_->add_choice(added);
  } else {
    tree_.add_choice(added);
  }
  commit(added);
  return added;
}

}  // namespace fencepost::detail::exact
