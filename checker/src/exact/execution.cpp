#include "exact/execution.hpp"

#include "analysis/races.hpp"
#include "exact/explorer.hpp"

namespace fencepost::detail::exact {
namespace {

bool is_harmless_in_failed_attempt(const event& step) {
  if (step.kind != event_kind::write) return true;
  if (step.rmw) return step.value == step.prev->value;
  const void* const address = step.access.address;
  const bool is_local = model_memory::contains(address) && !model_memory::is_heap(address);
  return is_local && (step.op == operation::construct || step.op == operation::destroy);
}

}  // namespace

execution::execution(model_run& model, const front_end_traits& front_end)
    : model_(model),
      axioms_(make_axioms(model.context().memory_model, graph_)),
      tree_(graph_, *axioms_, static_cast<std::uint32_t>(model.context().model.spurious),
            model.context().search.reductions),
      failures_(scheduler_, model.context().state),
      recorder_(model.context(), front_end, tree_, scheduler_, failures_),
      threads_(model, scheduler_, recorder_, failures_) {}

result execution::search() {
  return explorer(model_, {graph_, tree_, scheduler_, failures_, recorder_, threads_, endless_,
                           overwritten_})
      .search();
}

[[gnu::noinline]] atomic_outcome execution::operate_slowly(const atomic_op& op) {
  const bool waits = op.kind == atomic_kind::wait;
  if (endless_.any() && !waits && op.kind != atomic_kind::store) [[unlikely]] {
    if (const std::optional<atomic_outcome> outcome = shorten_endless_loop(op)) return *outcome;
  }
  const event* step = recorder_.replay(operation_of(op.kind), op.address, op.order.where);
  if (step == nullptr) {
    step = &recorder_.add_atomic(op);
  } else if (const access_payload& was = step->access;
             (waits ? was.expected != op.operand
                    : was.operand != op.operand || was.expected != op.expected) &&
             op.type.kind != value_kind::opaque) [[unlikely]] {
    failures_.diverged(op.order.where);
  }
  if (waits && is_blocked(*step)) [[unlikely]] {
    scheduler_.block({waiting::at_last_event});
  }
  return {step->value, step->rmw};
}

void execution::fence(const order_ref& order) {
  if (recorder_.replay(operation::fence, order.where) == nullptr) recorder_.add_fence(order);
}

void execution::notify(const void* atomic, value_type type, bool all, place where,
                       bool may_follow_free) {
  const operation op = all ? operation::notify_all : operation::notify_one;
  if (recorder_.replay(op, atomic, where) != nullptr) return;
  recorder_.add_notify({op, atomic, type.kind, {.may_follow_free = may_follow_free}}, type, where);
}

atomic_outcome execution::operate(const transition_op& op, place where) {
  const event* step = recorder_.replay(op.op, op.address, where);
  if (step == nullptr) step = &recorder_.add_transition(op, where);
  if (step->access.by != op.rule || step->access.operand != op.operand) failures_.diverged(where);
  if (is_blocked(*step)) {
    scheduler_.block({op.may_time_out ? waiting::discarded : waiting::at_last_event});
  }
  return {step->value, step->rmw};
}

bool execution::read_internal(const internal_op& op, place where, bool may_time_out) {
  const event* step = recorder_.replay(op.op, op.address, where);
  if (step == nullptr) step = &recorder_.add_internal_read(op, where);
  if (is_blocked(*step)) {
    scheduler_.block({may_time_out ? waiting::discarded : waiting::at_last_event});
  }
  return step->rmw;
}

bool execution::write_internal(const internal_op& op, place where) {
  const event* step = recorder_.replay(op.op, op.address, where);
  if (step == nullptr) step = &recorder_.add_internal_write(op, where);
  const event& before = *step->loc->co[step->co_index - 1];
  return before.rmw && before.thread == step->thread;
}

std::uint32_t execution::decide(operation op, choice_payload choice, place where) {
  const event* step = recorder_.replay(op, where);
  if (step == nullptr) step = &recorder_.add_choice(op, choice, where);
  if (step->choice.alternatives != choice.alternatives) failures_.diverged(where);
  return static_cast<std::uint32_t>(step->value);
}

std::uint32_t execution::choose(operation op, std::uint32_t alternatives, place where) {
  return decide(op, {alternatives, false}, where);
}

std::uint32_t execution::choose_spuriously(operation op, std::uint32_t alternatives, place where) {
  return decide(op, {alternatives, true}, where);
}

// Its last step but for fences, and the read half if that is an update.
event& execution::last_read() const {
  event* last = me().last;
  while (last->kind == event_kind::fence) last = last->prev;
  return last->is_write_half() ? *last->prev : *last;
}

// A thread that stops after a non-maximal event stays stopped in the whole subtree, and whatever
// the others could get wrong there, they also get wrong where that event took its default. Only a
// race with what the thread did after the event would be lost.
bool execution::may_leave_out_last_read() const {
  return scheduler_.order() == nullptr &&
         (memory_ == nullptr || memory_->has_only_reread_since(last_read().index));
}

void execution::discard() {
  if (me().last->non_maximal && scheduler_.order() == nullptr) scheduler_.prune();
  scheduler_.block({waiting::discarded});
}

void execution::drop_turn() {
  if (last_read().non_maximal && may_leave_out_last_read()) scheduler_.prune();
  scheduler_.block({waiting::discarded});
}

void execution::prune_if_last_read_was_stale() {
  if (may_drop_turns() && last_read().non_maximal) drop_turn();
}

void execution::spin(std::uint32_t mark, place where) {
  if (recorder_.control().takes_another_turn(current_thread(), mark)) return;
  if (event& read = last_read();
      steps_taken() > mark && read.index > mark && may_leave_out_last_read()) {
    const ordinary_heap scope;
    const bool is_whole_turn = read.index == mark + 1 && read.kind == event_kind::read;
    if (read.non_maximal && (!read.rmw || (reduces() && is_whole_turn))) scheduler_.prune();
    if (is_whole_turn && steps_taken() == mark + (read.rmw ? 2 : 1) && tree_.retract(read))
      scheduler_.prune();
  }
  scheduler_.block({waiting::spinning, mark, where});
}

bool execution::may_drop_turns() const {
  const thread_order* const order = scheduler_.order();
  return reduces() && !is_replaying() && (order == nullptr || (order->reduces() && !must_go_on()));
}

bool execution::could_have_read_at(std::uint32_t step, bool is_being_added,
                                   const void* overwritten) {
  const event& read = is_being_added ? scheduler_.events().newest() : *me().last;
  constexpr std::uint8_t of_reads = mode::acquire | mode::seq_cst;
  const event* earlier = me().last;
  bool has_stored = false;
  for (; earlier->index > step; earlier = earlier->prev) {
    if (earlier->kind != event_kind::write) continue;
    has_stored = earlier == read.prev && earlier->op == operation::store && !earlier->releases() &&
                 earlier->loc->address == overwritten && earlier->loc != read.loc &&
                 read.access.compares();
    if (!has_stored) return false;
  }
  return earlier->loc == read.loc &&
         (earlier->mode & ~read.access.rule.read_mode & of_reads) == 0 &&
         (!has_stored || overwritten_.are_unread_before(read));
}

std::uint32_t execution::last_release(std::uint32_t step) const {
  constexpr int farthest = 32;
  const event* earlier = me().last;
  for (int left = farthest; left > 0 && earlier->thread == me().number && earlier->index != 0;
       --left) {
    const bool may_release = earlier->kind == event_kind::write ||
                             earlier->kind == event_kind::spawn ||
                             (earlier->kind == event_kind::fence && earlier->releases());
    if (may_release && earlier->index < step) break;
    earlier = earlier->prev;
  }
  return earlier->thread == me().number ? earlier->index : 0;
}

// Nothing if the read is to be made as usual.
[[gnu::cold, gnu::noinline]] std::optional<atomic_outcome> execution::shorten_endless_loop(
    const atomic_op& op) {
  const ordinary_heap scope;
  const site& at = model_.context().sites.find(
      op.order, op.kind == atomic_kind::load ? access_kind::load : access_kind::rmw);
  if (is_sampling() || !endless_.has_loop_at(at)) return std::nullopt;
  const int thread = current_thread();
  const endless_loops::turn next =
      endless_.next_turn(*me().last, thread, at, scheduler_.run_number());
  if (next == endless_loops::turn::take) {
    event* read = recorder_.replay(operation_of(op.kind), op.address, op.order.where);
    if (read == nullptr) read = &recorder_.add_atomic(op);
    read->fast_op = operation::none;
    endless_.took(*read);
    return atomic_outcome{read->value, read->rmw};
  }
  if (next == endless_loops::turn::choose_length && endless_.can_be_long(thread) &&
      choose(operation::many_turns, 2, op.order.where) != 0) {
    endless_.make_long(thread);
  } else if (next != endless_loops::turn::repeat_last) {
    if (!is_speculating()) model_.context().bounded_loops.insert(at.own_name);
    scheduler_.block(
        {waiting::spinning, endless_.start_of_last_turn(thread), op.order.where, true});
  }
  return atomic_outcome{endless_.last_value(thread), false};
}

void execution::attempt_failed(std::uint32_t mark, place where) {
  for (const event* step : me().events->after(mark)) {
    if (step->index > steps_taken()) break;
    if (is_harmless_in_failed_attempt(*step)) continue;
    fail(failure_kind::misuse,
         "a failed evaluation of spin_until's predicate wrote something other than the value that "
         "it read",
         step->where.file != nullptr ? step->where : where);
  }
  spin(mark, where);
}

void execution::use_thread_pointer(std::optional<int> thread, std::uintptr_t pointer) {
  (thread ? scheduler_.thread(*thread).fiber : scheduler_.outside()).use_thread_pointer(pointer);
}

// Accesses that come later are checked against the heap as they are added.
void execution::check_free(const void* block, std::size_t size, place where) {
  if (is_replaying() || is_speculating()) return;
  scheduler_.events().locations().for_each_within(block, size, [&](const location& loc) {
    const event* access = find_access_not_before(loc, *me().last);
    if (access == nullptr) return;
    if (failures_.are(errors::reported)) scheduler_.wait_for_turn();
    failures_.race_with_free(access, where);
  });
}

cited_access execution::cite(const access_report& access) const {
  const event_list& steps = scheduler_.events().events_of(access.thread);
  if (access.is_operation && access.step > steps.forgotten()) return steps[access.step - 1];
  return unrecorded_access{{access.step, static_cast<std::uint8_t>(access.thread)},
                           access.writes,
                           access.address,
                           access.where,
                           model_.context().state.note_of_plain_access(
                               access.thread, access.where.line, access.address)};
}

void execution::fail_by_race(const access_report& access, const access_report& earlier,
                             race_advice advice) {
  failures_.race(cite(access), cite(earlier), std::move(advice));
}

void execution::fail_by_use_after_free(const access_report& access) {
  failures_.use_after_free(cite(access));
}

void execution::fail_by_race_with_free(const access_report& earlier, place where) {
  failures_.race_with_free(cite(earlier), where);
}

std::uint64_t execution::latest_value(const void* address, value_kind object) {
  const ordinary_heap scope;
  return scheduler_.events().locations().locate(address, object_in_memory{object}).co.back()->value;
}

bool execution::has_used_value(
    const std::function<bool(std::uint64_t value, value_type type)>& wanted) const {
  for (const event& step : scheduler_.events()) {
    if (step.is_atomic() && wanted(step.value, step.access.type)) return true;
  }
  return false;
}

moment execution::now() const {
  moment found{.thread = current_thread()};
  for (int number = 0; number < scheduler_.events().thread_count(); ++number) {
    found.steps[number] = (*me().last->hb)[number];
  }
  found.steps[found.thread] = steps_taken();
  return found;
}

}  // namespace fencepost::detail::exact
