#include <algorithm>
#include <cstring>

#include "relacy/run.hpp"
#include "runtime/trace_builder.hpp"

namespace fencepost::detail::relacy {
namespace {

object_shape shape_for(object_kind object_class, value_type type) {
  if (object_class == object_kind::cell) return object_shape::cell;
  return type.kind == value_kind::mutex ? object_shape::mutex : object_shape::atomic;
}

bool conflict(step_kind one, step_kind other) {
  return is_plain_write(one) || is_plain_write(other) ||
         (one == step_kind::read && is_atomic_write(other)) ||
         (other == step_kind::read && is_atomic_write(one));
}

event atomic_event(step_kind kind, const atomic_op& op, const site& used) {
  return {.kind = kind,
          .where = op.order.where,
          .address = op.address,
          .type = op.type,
          .ordered_by = &used,
          .order = used.order};
}

}  // namespace

// A location that the model did not construct starts with the bytes at its address.
relacy_run::location& relacy_run::find(const void* address, object_kind object_class,
                                       value_type type) {
  location& found = locations_[address];
  if (found.run != run_) {
    found = {.run = run_, .address = address};
    used_.push_back(&found);
  } else if (shape_for(found.object_class, found.type) == shape_for(object_class, type)) {
    return found;
  }
  create(found, object_class, type);
  if (shape_for(object_class, type) == object_shape::atomic) {
    std::memcpy(&found.newest.bits, address, type.size);
    simulator_->assign(*found.state, found.newest);
  }
  return found;
}

void relacy_run::create(location& fresh, object_kind object_class, value_type type) {
  fresh.state = &simulator_->create(shape_for(object_class, type));
  fresh.object_class = object_class;
  fresh.type = type;
  fresh.newest = {};
}

// Records the step, and fails if it races or its location is gone.
void relacy_run::check_use(location& target, use_kind kind, const event& step) {
  const bool ordered = simulator_->check_use(*target.state, kind);
  record(step);
  if (!ordered) report_race();
  if (step.kind != step_kind::construct) check_alive(target);
}

void relacy_run::report_race() {
  event& later = events_.back();
  later.culprit = true;
  const auto other = std::find_if(events_.rbegin(), events_.rend(), [&](const event& earlier) {
    return earlier.address == later.address && conflict(earlier.kind, later.kind) &&
           earlier.time > simulator_->seen(earlier.thread);
  });
  if (other != events_.rend()) other->culprit = true;
  fail(failure_kind::data_race, "two accesses to one location are not ordered", later.where);
}

void relacy_run::check_alive(const location& target) {
  if (target.destroyed < 0 &&
      (target.constructed >= 0 || !model_memory::is_freed(target.address))) {
    return;
  }
  if (target.destroyed >= 0) events_[target.destroyed].culprit = true;
  events_.back().culprit = true;
  fail(failure_kind::use_after_destroy, "a location is used after it was destroyed",
       events_.back().where);
}

// The newest event wrote this.
void relacy_run::set_newest(location& target, std::uint64_t bits) {
  const bool differs = bits != target.newest.bits;
  target.newest = {bits, static_cast<int>(events_.size()) - 1};
  if (differs && target.spinners != 0) changed(target);
}

const site& relacy_run::site_for(const order_ref& order, access_kind access, bool cas_failure) {
  const site& found = context().sites.find(order, access, cas_failure);
  if (!found.legal) fail(failure_kind::misuse, describe_illegal(found), order.where);
  return found;
}

// Grows when the current thread acquires something. Only a trace needs it.
std::uint64_t relacy_run::others_seen() const {
  std::uint64_t total = 0;
  for (int thread = 0; is_describing() && thread < simulator_->threads(); ++thread) {
    if (thread != current_thread()) total += simulator_->seen(thread);
  }
  return total;
}

std::uint64_t relacy_run::access(const plain_op& op) {
  const ordinary_heap heap;
  event step{.where = op.where, .address = op.address, .type = op.type, .object = op.object};
  if (op.kind == plain_kind::construct) {
    construct(op, step);
    return 0;
  }
  location& target = find(op.address, op.object, op.type);
  if (op.kind == plain_kind::read) {
    step.kind = step_kind::read;
    step.read = op.object == object_kind::cell ? op.value : target.newest.bits;
    step.reads_from = target.newest.step;
    check_use(target, use_kind::plain_read, step);
    return step.read;
  }
  step.kind = op.kind == plain_kind::write ? step_kind::write : step_kind::destroy;
  step.written = op.value;
  check_use(target, use_kind::plain_write, step);
  if (op.kind == plain_kind::destroy) {
    target.destroyed = static_cast<int>(events_.size()) - 1;
    if (target.spinners != 0) changed(target);
    return 0;
  }
  set_newest(target, op.value);
  if (op.object == object_kind::atomic) simulator_->assign(*target.state, target.newest);
  return 0;
}

void relacy_run::construct(const plain_op& op, event step) {
  step.kind = step_kind::construct;
  step.written = op.value;
  location& target = locations_[op.address];
  if (target.run != run_) {
    target = {.run = run_, .address = op.address};
    used_.push_back(&target);
  } else if (!simulator_->check_use(*target.state, use_kind::plain_write)) {
    record(step);
    report_race();
  }
  create(target, op.object, op.type);
  check_use(target, use_kind::plain_write, step);
  target.constructed = target.destroyed = -1;
  check_alive(target);
  target.newest = {op.value, static_cast<int>(events_.size()) - 1};
  target.constructed = target.newest.step;
  if (shape_for(op.object, op.type) == object_shape::atomic) {
    simulator_->assign(*target.state, target.newest);
  }
  if (target.spinners != 0) changed(target);
}

// Memory that is freed without running destructors takes its locations with it.
void relacy_run::freeing(const void* block, std::size_t size, place where) {
  for (const location* each : used_) {
    const std::uintptr_t offset =
        reinterpret_cast<std::uintptr_t>(each->address) - reinterpret_cast<std::uintptr_t>(block);
    if (offset < size && each->destroyed < 0) {
      access({each->address, 0, plain_kind::destroy, each->object_class, each->type, where});
    }
  }
}

atomic_outcome relacy_run::perform(const atomic_op& op) {
  const ordinary_heap heap;
  if (op.kind == atomic_kind::load) return {load(op, step_kind::load), false};
  if (op.kind == atomic_kind::wait) return {wait_for_change(op), false};
  if (op.kind != atomic_kind::store) return read_modify_write(op);
  store(op);
  return {0, true};
}

std::uint64_t relacy_run::load(const atomic_op& op, step_kind kind) {
  event step = atomic_event(kind, op, site_for(op.order, access_kind::load));
  preempt();
  location& target = find(op.address, object_kind::atomic, op.type);
  const std::uint64_t seen_before = others_seen();
  const written_value source = simulator_->load(*target.state, step.order);
  step.read = source.bits;
  step.reads_from = source.step;
  step.stale = source.step != target.newest.step;
  step.synchronises = others_seen() != seen_before;
  check_use(target, use_kind::atomic_read, step);
  return source.bits;
}

void relacy_run::store(const atomic_op& op) {
  event step = atomic_event(step_kind::store, op, site_for(op.order, access_kind::store));
  preempt();
  location& target = find(op.address, object_kind::atomic, op.type);
  step.written = op.operand;
  simulator_->store(*target.state, {op.operand, static_cast<int>(events_.size())}, step.order);
  check_use(target, use_kind::atomic_write, step);
  set_newest(target, op.operand);
}

// A CAS is compared here and then run as the read or the read-modify-write that it turns out to be.
// Relacy's own mishandles a failure order that is the stronger of the two, and fails spuriously
// once for each atomic, not for each thread.
atomic_outcome relacy_run::read_modify_write(const atomic_op& op) {
  event step = atomic_event(step_kind::rmw, op, site_for(op.order, access_kind::rmw));
  const site* on_failure =
      op.failure != nullptr ? &site_for(*op.failure, access_kind::load, true) : nullptr;
  preempt();
  location& target = find(op.address, object_kind::atomic, op.type);
  const std::uint64_t seen_before = others_seen();
  step.detail = name_of(op.kind);
  step.read = target.newest.bits;
  step.reads_from = target.newest.step;

  const bool compares = op.kind == atomic_kind::strong_cas || op.kind == atomic_kind::weak_cas;
  const bool matches = !compares || step.read == op.expected;
  step.spurious = matches && op.kind == atomic_kind::weak_cas && fails_spuriously();
  const bool writes = matches && !step.spurious;
  if (writes) {
    step.written = modified(op.kind, op.type, step.read, op.operand);
    simulator_->modify(*target.state, {step.written, static_cast<int>(events_.size())}, step.order);
  } else {
    step.kind = step_kind::failed_cas;
    step.order = on_failure != nullptr ? on_failure->order : failure_order_of(step.order);
    if (on_failure != nullptr) step.ordered_by = on_failure;
    simulator_->load_newest(*target.state, step.order);
  }
  step.synchronises = others_seen() != seen_before;
  check_use(target, writes ? use_kind::atomic_write : use_kind::atomic_read, step);
  if (writes) set_newest(target, step.written);
  return {step.read, writes};
}

bool relacy_run::fails_spuriously() {
  if (self().spurious_left <= 0 || decide(2) == 0) return false;
  --self().spurious_left;
  return true;
}

void relacy_run::fence(const order_ref& order) {
  const ordinary_heap heap;
  const site& used = site_for(order, access_kind::fence);
  // No other thread can tell when a weaker fence ran.
  if (used.order == std::memory_order_seq_cst) preempt();
  const std::uint64_t seen_before = others_seen();
  simulator_->fence(used.order);
  record({.kind = step_kind::fence,
          .where = order.where,
          .ordered_by = &used,
          .order = used.order,
          .synchronises = others_seen() != seen_before});
}

}  // namespace fencepost::detail::relacy
