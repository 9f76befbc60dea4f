#include "rc11/tracing.hpp"

#include <algorithm>
#include <string>

#include "runtime/symbols.hpp"
#include "runtime/trace_builder.hpp"

namespace fencepost::detail::rc11 {
namespace {

step_kind step_kind_of(const event& step) {
  switch (step.act) {
    case action::load:
      return step_kind::load;
    case action::wait:
      return step_kind::wait;
    case action::store:
      return step_kind::store;
    case action::construct:
      return step_kind::construct;
    case action::destroy:
      return step_kind::destroy;
    case action::plain_read:
      return step_kind::read;
    case action::plain_write:
      return step_kind::write;
    case action::lock:
    case action::try_lock:
      return step.rmw ? step_kind::lock : step_kind::failed_lock;
    case action::unlock:
      return step_kind::unlock;
    case action::sleep:
      return step_kind::sleep;
    case action::wake:
    case action::spurious_wake:
    case action::timeout:
    case action::held_up:
    case action::time_passes:
      return step_kind::wake;
    case action::signal_one:
    case action::signal_all:
    case action::notify_one:
    case action::notify_all:
      return step_kind::notify;
    case action::fence:
      return step_kind::fence;
    case action::choice:
      return step_kind::choice;
    case action::spawn:
      return step_kind::spawn;
    case action::finish:
    case action::follow:
    case action::join:
      return step_kind::join;
    default:
      return step.rmw ? step_kind::rmw : step_kind::failed_cas;
  }
}

std::string detail_of(const event& step) {
  if (step.act >= action::exchange && step.act <= action::weak_cas) {
    return name_of(static_cast<atomic_kind>(step.act));
  }
  if (step.act == action::spurious_wake) return "spuriously";
  if (step.act == action::timeout) return "timed out";
  if (step.act == action::held_up || step.act == action::time_passes) return "much later";
  if (step.act == action::signal_one || step.act == action::notify_one) return "one";
  if (step.act == action::signal_all || step.act == action::notify_all) return "all";
  return "";
}

// Bookkeeping that tells a reader nothing.
bool is_shown(const event& step) {
  if (step.may_spend() || step.act == action::timeout) return step.value != 0;
  if (step.act == action::wake) return !blocks(step, *step.source);
  return step.act != action::finish && step.act != action::follow;
}

bool gained_from_another_thread(const event& step, int thread_count) {
  for (int thread = 0; thread < thread_count; ++thread) {
    if (thread != step.thread && (*step.hb)[thread] > (*step.prev->hb)[thread]) return true;
  }
  return false;
}

class tracer {
 public:
  explicit tracer(const execution_view& execution)
      : execution_(execution), builder_(execution.labels) {}

  void add(const event& step) {
    if (step.kind == event_kind::write && step.rmw) {
      const int read_half = step_of_[&step] = step_of_.at(step.prev);
      builder_.built().steps[read_half].written = builder_.value(step.value, step.type);
    } else if (is_shown(step)) {
      step_of_[&step] = builder_.add(describe_step(step));
    } else if (step.act == action::wake) {
      step_of_[&step] = step_of_.at(sleep_before(step));
    }
  }

  traced_execution finish() { return {std::move(builder_.built()), std::move(step_of_)}; }

 private:
  static const event* sleep_before(const event& wake) {
    const event* earlier = &wake;
    while (earlier->act != action::sleep) earlier = earlier->prev;
    return earlier;
  }

  trace_step describe_step(const event& step) {
    const auto caller = execution_.callers.find(&step);
    trace_step shown{
        .thread = step.thread,
        .kind = step_kind_of(step),
        .detail = detail_of(step),
        .place = caller != execution_.callers.end() ? caller->second : describe(step.where),
        .spurious = step.fails_spuriously()};
    if (const site* used = applied_site(step)) {
      shown.site = used->key.name;
      const bool derived = used == step.success_site && shown.kind == step_kind::failed_cas;
      shown.order = derived ? failure_order_of(used->order) : used->order;
    }
    if (step.act == action::choice) shown.read = std::to_string(step.value);
    shown.synchronises = (step.kind == event_kind::read || step.act == action::fence) &&
                         gained_from_another_thread(step, execution_.events.thread_count());
    if (step.loc != nullptr) describe_access(step, shown);
    if (is_outside_graph(step))
      shown.location = builder_.location(step.address, step.object, step.type);
    return shown;
  }

  void describe_access(const event& step, trace_step& shown) {
    shown.location = builder_.location(step.address, step.object, step.type);
    if (step.kind == event_kind::write) {
      if (step.act != action::destroy) shown.written = builder_.value(step.value, step.type);
      return;
    }
    if (shown.kind == step_kind::notify || shown.kind == step_kind::sleep) return;
    shown.read = builder_.value(step.value, step.type);
    const auto source = step_of_.find(step.source);
    if (source != step_of_.end()) shown.reads_from = source->second;
    const std::vector<event*>& co = step.loc->co;
    shown.stale = is_atomic(step.act) &&
                  std::any_of(co.begin() + step.source->co_index + 1, co.end(),
                              [&](const event* newer) { return step_of_.contains(newer); });
  }

  const execution_view& execution_;
  trace_builder builder_;
  std::map<const event*, int> step_of_;
};

}  // namespace

traced_execution trace_events(std::span<const event* const> in_order,
                              const execution_view& execution) {
  tracer tracing(execution);
  for (const event* step : in_order) tracing.add(*step);
  return tracing.finish();
}

}  // namespace fencepost::detail::rc11
