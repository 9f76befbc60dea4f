#include "search/cycles/core.hpp"

#include <algorithm>
#include <array>

namespace fencepost::detail::exact {

void core_step::take_value(std::uint64_t read) {
  value = read;
  const bool is_weak = access.rule.updates == update_rule::if_equal_weakly;
  // What a weak CAS expects may be stale, so only a run can take its spurious failure away.
  if (!is_weak && variant >= access.variants(read)) variant = 0;
  const bool wrote = std::exchange(writes, access.writes_after(read, variant));
  if (writes && !wrote && is_weak) may_fail_anew = true;
  if (may_write()) written = access.written_after(read, variant);
}

bool is_core_step(operation op) {
  switch (op) {
    case operation::construct:
    case operation::destroy:
    case operation::plain_read:
    case operation::plain_write:
    case operation::notify_one:
    case operation::notify_all:
    case operation::follow:
      return false;
    default:
      return true;
  }
}

core_step step_of(const event& taken) {
  core_step step{.thread = taken.thread,
                 .op = taken.op,
                 .kind = taken.kind,
                 .variant = taken.variant,
                 .mode = taken.mode,
                 .at = taken.success_site};
  if (taken.loc != nullptr) step.access = taken.access;
  switch (taken.kind) {
    case event_kind::read:
      step.writes = taken.rmw;
      step.take_value(taken.value);
      step.rank = std::uint64_t{taken.source->co_index} << core_step::rank_shift;
      break;
    case event_kind::write:
      step.writes = true;
      step.written = taken.value;
      step.rank = std::uint64_t{taken.co_index} << core_step::rank_shift;
      break;
    case event_kind::choice:
      step.value = taken.value;
      break;
    case event_kind::spawn:
    case event_kind::join:
      step.children = taken.threads.children;
      break;
    default:
      break;
  }
  return step;
}

core core::of(const graph& searched, const event* last, std::vector<const event*>& events) {
  core found;
  const std::size_t first = events.size();
  found.steps.reserve(searched.size());
  std::vector<int> index_by_stamp(searched.newest().stamp + 1, core_step::none);
  for (const event& each : searched) {
    if (!searched.is_frozen(each) && (last == nullptr || !in_porf_prefix(each, *last))) continue;
    if (each.is_write_half()) {
      index_by_stamp[each.stamp] = index_by_stamp[each.prev->stamp];
    } else if (is_core_step(each.op)) {
      index_by_stamp[each.stamp] = found.size();
      found.steps.push_back(step_of(each));
      events.push_back(&each);
    }
  }
  for (int index = 0; index < found.size(); ++index) {
    if (found[index].is_read()) {
      found[index].source = index_by_stamp[events[first + index]->source->stamp];
    }
  }
  found.link_threads();
  return found;
}

void core::link_threads() {
  std::array<int, thread_numbers> last;
  last.fill(core_step::none);
  for (int index = 0; index < size(); ++index) {
    core_step& step = steps[index];
    step.prev = std::exchange(last[step.thread], index);
    if (step.kind != event_kind::spawn) continue;
    for (const int child : each_thread(step.children)) last[child] = index;
  }
}

bool core::rearrange(const std::vector<int>& order) {
  std::vector<int> moved_to(steps.size(), core_step::none);
  std::vector<core_step> kept;
  kept.reserve(order.size());
  for (const int index : order) {
    moved_to[index] = static_cast<int>(kept.size());
    kept.push_back(steps[index]);
  }
  for (core_step& step : kept) {
    if (step.source == core_step::none) continue;
    step.source = moved_to[step.source];
    if (step.source == core_step::none) return false;
  }
  steps = std::move(kept);
  dependencies.clear();
  link_threads();
  return true;
}

bool core::pass_values_on() {
  bool changed = false;
  for (core_step& step : steps) {
    if (step.source == core_step::none) continue;
    const core_step& source = steps[step.source];
    const std::uint64_t value =
        source.thread == step.thread && !source.writes ? source.value : source.written;
    changed = changed || step.value != value;
    step.take_value(value);
  }
  return changed;
}

bool core::may_release(int write) const {
  const core_step& step = steps[write];
  if (((step.is_read() ? step.access.rule.update_mode : step.mode) & mode::release) != 0)
    return true;
  for (int at = step.prev; at != core_step::none && steps[at].thread == step.thread;
       at = steps[at].prev) {
    if (steps[at].kind == event_kind::fence && (steps[at].mode & mode::release) != 0) return true;
  }
  return false;
}

std::uint64_t core::key_of_source(int read) const {
  const core_step& step = steps[read];
  return step.source != core_step::none ? coherence_key(step.source) : step.rank;
}

std::uint64_t core::coherence_key(int write) const {
  std::uint64_t depth = 0;
  // The bound is for a chain that bites its own tail, which nothing accepts.
  while (steps[write].is_read() && ++depth <= steps.size() &&
         steps[write].source != core_step::none) {
    write = steps[write].source;
  }
  return steps[write].rank + depth;
}

}  // namespace fencepost::detail::exact
