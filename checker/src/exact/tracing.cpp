#include "exact/tracing.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "runtime/large_stack.hpp"
#include "runtime/symbols.hpp"
#include "runtime/trace_builder.hpp"

namespace fencepost::detail::exact {
namespace {

step_kind step_kind_of(const event& step) {
  switch (step.op) {
    case operation::load:
      return step_kind::load;
    case operation::wait:
      return step_kind::wait;
    case operation::store:
      return step_kind::store;
    case operation::construct:
      return step_kind::construct;
    case operation::destroy:
      return step_kind::destroy;
    case operation::plain_read:
      return step_kind::read;
    case operation::plain_write:
      return step_kind::write;
    case operation::lock:
    case operation::try_lock:
      return step.rmw ? step_kind::lock : step_kind::failed_lock;
    case operation::unlock:
      return step_kind::unlock;
    case operation::sleep:
      return step_kind::sleep;
    case operation::wake:
      return is_blocked(step) ? step_kind::sleep : step_kind::wake;
    case operation::spurious_wake:
    case operation::timeout:
    case operation::held_up:
    case operation::time_passes:
      return step_kind::wake;
    case operation::signal_one:
    case operation::signal_all:
    case operation::notify_one:
    case operation::notify_all:
      return step_kind::notify;
    case operation::fence:
      return step_kind::fence;
    case operation::library_call:
    case operation::piece_step:
      return step_kind::call;
    case operation::choice:
    case operation::spurious_failure:
    case operation::reuse:
    case operation::pick:
    case operation::migration:
    case operation::many_turns:
      return step_kind::choice;
    case operation::spawn:
      return step_kind::spawn;
    case operation::finish:
    case operation::follow:
    case operation::join:
      return step_kind::join;
    default:
      return step.rmw ? step_kind::rmw : step_kind::failed_cas;
  }
}

std::string detail_of(const event& step) {
  if (step.op == operation::library_call)
    return *step.access.by->name != 0 ? step.access.by->name : "wait on";
  if (step.op == operation::piece_step) return "look at a piece of";
  if (step.op == operation::spurious_failure) return "a weak CAS fails spuriously";
  if (step.op == operation::reuse) return "a freed block";
  if (step.op == operation::many_turns) return "the loop goes round very many times";
  if (step.op == operation::pick) return "as the kernel may";
  if (step.op == operation::migration) return "another processor";
  if (step.op == operation::load || step.op == operation::store) return "";
  if (step.is_atomic_read() && step.access.rule.updates != update_rule::never) {
    return name_of(step.access.rule.function);
  }
  if (step.op == operation::spurious_wake) return "spuriously";
  if (step.op == operation::timeout) return "timed out";
  if (step.op == operation::held_up || step.op == operation::time_passes) return "much later";
  if (step.op == operation::signal_one || step.op == operation::notify_one) return "one";
  if (step.op == operation::signal_all || step.op == operation::notify_all) return "all";
  return "";
}

// Bookkeeping that tells a reader nothing.
bool is_shown(const event& step) {
  if (step.kind == event_kind::choice && step.choice.is_spurious) return step.spurious;
  if (step.kind == event_kind::fence) return step.success_site->origin != order_origin::locked;
  if (step.op == operation::timeout) return step.value != 0;
  if (step.op == operation::wake)
    return !is_blocked(step) || step.prev->op == operation::library_call;
  if (step.op == operation::library_call) return *step.access.by->name != 0 || is_blocked(step);
  return step.kind != event_kind::finish && step.kind != event_kind::follow;
}

// A piece of a wider word keeps more than its bytes.
std::uint64_t bytes_of(const event& access) {
  const std::size_t size = access.access.type.size;
  return size != 0 && size < 8 ? access.value & ((std::uint64_t{1} << 8 * size) - 1) : access.value;
}

bool gained_from_another_thread(const event& step, int thread_count) {
  for (int thread = 0; thread < thread_count; ++thread) {
    if (thread != step.thread && (*step.hb)[thread] > (*step.prev->hb)[thread]) return true;
  }
  return false;
}

class tracer {
 public:
  explicit tracer(const run_view& run) : run_(run), builder_(run.state) {
    for (const event* step : run.in_order) {
      if (step->loc != nullptr) builder_.learn_from(access_of(*step), bytes_of(*step));
    }
  }

  void add(const event& step) {
    if (step.is_write_half()) {
      if (!step_of_.contains(step.prev)) return;
      const int read_half = step_of_.at(step.prev);
      show_as(step, read_half);
      builder_.location(access_of(*step.prev));
      builder_.built().steps[read_half].written = builder_.value(bytes_of(step));
    } else if (is_shown(step)) {
      show_as(step, builder_.add(describe_step(step)));
      events_.push_back(&step);
    } else if (step.op == operation::wake) {
      show_as(step, step_of_.at(sleep_before(step)));
    }
  }

  int add(const unrecorded_access& access) {
    trace_step shown{.thread = access.before.thread,
                     .kind = access.writes ? step_kind::write : step_kind::read,
                     .location = plain_location(access.address, access.note)};
    builder_.locate(shown, access.where, access.note);
    events_.push_back(nullptr);
    const int index = builder_.add(std::move(shown));
    unrecorded_.emplace_back(access.before, index);
    return index;
  }

  traced_execution finish(const finding& found) {
    trace& built = builder_.built();
    built.is_partial = run_.is_partial;
    built.failed_in = builder_.calls(found.note);
    if (!run_.is_partial) add_edges();
    std::string subject;
    if (found.subject != nullptr) {
      const int location = plain_location(found.subject, found.note);
      subject = built.locations[location].name;
    }
    return {.shown = std::move(built), .step_of = std::move(step_of_), .subject = subject};
  }

 private:
  traced_access access_of(const event& step) const {
    return {step.access.address, step.access.object, step.access.type,
            run_.notes.find(step.is_write_half() ? *step.prev : step).note};
  }

  int plain_location(const void* address, step_note note) {
    return builder_.location({address, object_kind::cell, {value_kind::opaque, 0}, note});
  }

  int step_overwriting(const event& step) const {
    if (step.loc == nullptr || (step.kind == event_kind::passive_read && !step.is_plain()))
      return -1;
    const event& write = step.kind == event_kind::write ? step : *step.source;
    const std::size_t next = write.co_index + (step.rmw ? 2 : 1);
    const auto found =
        next < step.loc->co.size() ? step_of_.find(step.loc->co[next]) : step_of_.end();
    return found != step_of_.end() ? found->second : -1;
  }

  void add_edges() {
    std::vector<trace_step>& steps = builder_.built().steps;
    // By thread, in program order: the index of each event that has a step, and that step.
    std::vector<std::vector<std::pair<std::uint32_t, int>>> shown(run_.thread_count);
    for (int index = 0; index < std::ssize(steps); ++index) {
      const event* const step = events_[index];
      if (step == nullptr) continue;
      shown[step->thread].emplace_back(step->index, index);
      steps[index].overwritten_by = step_overwriting(*step);
    }
    for (const auto& [before, index] : unrecorded_) {
      if (before.thread >= shown.size()) shown.resize(before.thread + 1);
      shown[before.thread].emplace_back(before.index, index);
    }
    for (auto& own : shown) std::ranges::sort(own);
    for (std::size_t thread = 0; thread < shown.size(); ++thread) {
      std::array<std::uint32_t, thread_numbers> known{};
      for (const auto& [unused, index] : shown[thread]) {
        for (int other = 0; events_[index] != nullptr && other < run_.thread_count; ++other) {
          const std::uint32_t now = (*events_[index]->hb)[other];
          if (other == static_cast<int>(thread) || now <= known[other]) continue;
          const auto after = std::ranges::upper_bound(shown[other], std::pair(now, INT32_MAX));
          if (after != shown[other].begin() && after[-1].first > known[other]) {
            steps[index].follows.push_back(after[-1].second);
          }
          known[other] = now;
        }
      }
    }
  }

  static const event* sleep_before(const event& wake) {
    const event* earlier = &wake;
    while (earlier->op != operation::sleep) earlier = earlier->prev;
    return earlier;
  }

  void show_as(const event& step, int index) {
    step_of_[&step] = index;
    if (step.kind != event_kind::write) return;
    std::uint32_t& latest = latest_shown_[step.loc];
    latest = std::max(latest, step.co_index);
  }

  trace_step describe_step(const event& step) {
    const step_notes::entry noted = run_.notes.find(step);
    trace_step shown{.thread = step.thread,
                     .kind = step_kind_of(step),
                     .detail = detail_of(step),
                     .spurious = step.kind == event_kind::read && step.spurious,
                     .result_unused = noted.result_unused};
    builder_.locate(shown, step.where, noted.note);
    if (const site* used = step.applied_site()) {
      shown.site = used->key.name;
      const bool derived = used == step.success_site && shown.kind == step_kind::failed_cas;
      shown.order = derived ? failure_order_of(used->order) : used->order;
    }
    if (shown.kind == step_kind::choice) shown.read = std::to_string(step.value);
    shown.synchronises = (step.kind == event_kind::read || step.kind == event_kind::fence) &&
                         gained_from_another_thread(step, run_.thread_count);
    if (step.loc != nullptr) describe_access(step, shown);
    return shown;
  }

  void describe_access(const event& step, trace_step& shown) {
    shown.location = builder_.location(access_of(step));
    if (step.kind == event_kind::write) {
      if (step.op != operation::destroy) shown.written = builder_.value(bytes_of(step));
      return;
    }
    if (shown.kind == step_kind::notify || shown.kind == step_kind::sleep) return;
    shown.read = builder_.value(bytes_of(step));
    const auto source = step_of_.find(step.source);
    if (source != step_of_.end()) shown.reads_from = source->second;
    shown.stale = step.is_atomic() && latest_shown_[step.loc] > step.source->co_index;
  }

  const run_view& run_;
  trace_builder builder_;
  std::map<const event*, int> step_of_;
  std::vector<const event*> events_;  // of the steps, or null
  std::vector<std::pair<position, int>> unrecorded_;
  std::map<const location*, std::uint32_t> latest_shown_;  // of its writes, in coherence order
};

// A cell's own code accesses its bytes, just before or after the operation that announces that.
cited_access as_shown(const cited_access& cited, const run_view& run) {
  const auto* const access = std::get_if<unrecorded_access>(&cited);
  if (access == nullptr) return cited;
  const auto same = std::ranges::find_if(run.in_order, [&](const event* step) {
    return step->thread == access->before.thread &&
           step->index + (access->writes ? 1 : 0) == access->before.index &&
           step->op == (access->writes ? operation::plain_write : operation::plain_read) &&
           step->access.object == object_kind::cell && step->access.address == access->address;
  });
  return same != run.in_order.end() ? cited_access(*same) : cited;
}

traced_execution trace_steps(const run_view& run, const finding& found) {
  tracer tracing(run);
  const std::array cited{as_shown(found.other, run), as_shown(found.access, run)};
  std::array<int, 2> steps{-1, -1};
  // An access that the graph does not hold goes before its thread's next event, or else last. A
  // long sample's trace may lack that event, and a cycle may show a later one first.
  const auto is_after = [&](const event& next, position before) {
    return next.thread == before.thread &&
           (run.cycles.in_order.empty() ? next.index >= before.index : next.index == before.index);
  };
  const auto add_unrecorded_before = [&](const event* next) {
    for (std::size_t i = 0; i < cited.size(); ++i) {
      const auto* access = std::get_if<unrecorded_access>(&cited[i]);
      if (access == nullptr || steps[i] >= 0) continue;
      if (next == nullptr || is_after(*next, access->before)) steps[i] = tracing.add(*access);
    }
  };
  for (const event* step : run.in_order) {
    add_unrecorded_before(step);
    tracing.add(*step);
  }
  add_unrecorded_before(nullptr);
  traced_execution traced = tracing.finish(found);
  for (std::size_t i = 0; i < cited.size(); ++i) {
    if (const auto* step = std::get_if<const event*>(&cited[i]))
      steps[i] = traced.step_of.at(*step);
  }
  for (const overtaking& each : run.cycles.shown) {
    traced.shown.steps[traced.step_of.at(each.write)].overtakes = traced.step_of.at(each.read);
  }
  for (const overtaking& each : run.cycles.to_hold_back) {
    trace_step& write = traced.shown.steps[traced.step_of.at(each.write)];
    write.closes_cycle = write.closes_cycle || write.overtakes >= 0;
  }
  traced.other = steps[0];
  traced.access = steps[1];
  return traced;
}

}  // namespace

traced_execution trace_run(const run_view& run, const finding& found) {
  traced_execution traced;
  on_large_stack([&] { traced = trace_steps(run, found); });
  return traced;
}

}  // namespace fencepost::detail::exact
