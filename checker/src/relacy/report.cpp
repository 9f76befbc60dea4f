#include "relacy/report.hpp"

#include <array>
#include <cstddef>
#include <utility>

#include <fmt/format.h>

#include "runtime/symbols.hpp"
#include "runtime/thread_title.hpp"
#include "runtime/trace_builder.hpp"

namespace fencepost::detail::relacy {
namespace {

bool shows_read(step_kind kind) {
  return kind == step_kind::load || kind == step_kind::rmw || kind == step_kind::failed_cas ||
         kind == step_kind::wait || kind == step_kind::read;
}

bool shows_written(step_kind kind) {
  return is_atomic_write(kind) || kind == step_kind::write || kind == step_kind::construct;
}

trace_step spell(const event& raw, const traced_access& access, trace_builder& builder) {
  trace_step step{.thread = raw.thread,
                  .kind = raw.kind,
                  .detail = raw.detail,
                  .reads_from = raw.reads_from,
                  .stale = raw.stale,
                  .synchronises = raw.synchronises,
                  .spurious = raw.spurious,
                  .culprit = raw.culprit};
  if (raw.address != nullptr) step.location = builder.location(access);
  if (shows_read(raw.kind)) step.read = builder.value(raw.read);
  if (shows_written(raw.kind)) step.written = builder.value(raw.written);
  if (raw.kind == step_kind::choice) step.read = std::to_string(raw.read);
  if (raw.ordered_by != nullptr) {
    step.order = raw.order;
    step.site = raw.ordered_by->key.name;
  }
  return step;
}

std::string culprit_line(const trace_step& step, const trace& whole) {
  const std::string target =
      step.location < 0 ? "" : fmt::format(" of {}", whole.locations[step.location].name);
  return fmt::format("\n  {}: {}{} at {}", thread_title(step.thread), noun_for(step.kind), target,
                     to_string(step.place));
}

}  // namespace

const char* noun_for(step_kind kind) {
  static constexpr std::array nouns{
      "a load",    "a store", "a read-modify-write", "a failed CAS",   "a wait",   "a fence",
      "a read",    "a write", "a construction",      "a destruction",  "a lock",   "a failed lock",
      "an unlock", "a wait",  "a wake-up",           "a notification", "a choice", "a spawn",
      "a join"};
  static_assert(nouns.size() == static_cast<std::size_t>(step_kind::join) + 1);
  return nouns[static_cast<std::size_t>(kind)];
}

void explain(failure& found, std::span<const event> events, std::span<const step_note> notes,
             step_note of_failure, model_state& state) {
  trace_builder builder(state);
  const auto access_of = [&](std::size_t index) {
    const event& raw = events[index];
    return traced_access{raw.address, raw.object, raw.type,
                         index < notes.size() ? notes[index] : step_note{}};
  };
  for (std::size_t i = 0; i < events.size(); ++i) {
    builder.learn_from(access_of(i), events[i].read);
    builder.learn_from(access_of(i), events[i].written);
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    trace_step step = spell(events[i], access_of(i), builder);
    builder.locate(step, events[i].where, access_of(i).note);
    const bool is_blamed = step.culprit && step.thread == found.thread;
    if (is_blamed && found.kind == failure_kind::deadlock) found.place = step.place;
    builder.add(std::move(step));
  }
  builder.built().failed_in = builder.calls(of_failure);
  found.trace = std::move(builder.built());

  const std::string at = found.place.file.empty() ? "" : " at " + to_string(found.place);
  found.message = found.kind == failure_kind::leak
                      ? found.summary + at
                      : fmt::format("{} ({}{})", found.summary, thread_title(found.thread), at);
  for (const trace_step& step : found.trace.steps) {
    if (step.culprit) found.cause += culprit_line(step, found.trace);
  }
  found.message += found.cause;
}

}  // namespace fencepost::detail::relacy
