#include "rc11/counterexample.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "rc11/errors.hpp"
#include "rc11/schedule.hpp"
#include "rc11/tracing.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::rc11 {
namespace {

std::string noun_for(const trace_step& step) {
  const std::string order = step.order ? fmt::format("{} ", to_string(*step.order)) : "";
  switch (step.kind) {
    case step_kind::load:
      return order + "load";
    case step_kind::wait:
      return step.order ? order + "wait" : "wait";
    case step_kind::store:
      return order + "store";
    case step_kind::rmw:
      return order + step.detail;
    case step_kind::failed_cas:
      return order + "failed CAS";
    case step_kind::read:
      return "plain read";
    case step_kind::write:
      return "plain write";
    case step_kind::construct:
      return "construction";
    case step_kind::destroy:
      return "destruction";
    case step_kind::lock:
    case step_kind::failed_lock:
      return "lock";
    case step_kind::unlock:
      return "unlock";
    case step_kind::notify:
      return "notify";
    default:
      return "wait";
  }
}

// Words a finding twice: with places for the message, and without them for the summary.
class wording {
 public:
  wording(const finding& found, const graph& events, const traced_execution& traced, bool places)
      : found_(found), events_(events), traced_(traced), places_(places) {}

  std::string text() const {
    if (!found_.waiters.empty()) return waiters();
    if (found_.access == nullptr) {
      if (!places_) return found_.summary;
      if (found_.kind == failure_kind::leak) return found_.summary + at(found_.where);
      return fmt::format("{} (thread {}{})", found_.summary, found_.thread, at(found_.where));
    }
    const std::string& name = name_of_location(*found_.access);
    if (found_.kind == failure_kind::data_race) return race(name);
    if (found_.other == nullptr) {
      return fmt::format("{} uses {}, which lies in freed memory", phrase(*found_.access), name);
    }
    return fmt::format("{} uses {} after {}", phrase(*found_.access), name, phrase(*found_.other));
  }

 private:
  const trace_step& step(const event& shown) const {
    return traced_.shown.steps[traced_.step_of.at(&shown)];
  }

  const std::string& name_of_location(const event& access) const {
    return traced_.shown.locations[step(access).location].name;
  }

  std::string at(const source_place& place) const {
    return places_ && !place.file.empty() ? " at " + to_string(place) : "";
  }

  std::string phrase(const event& access) const {
    const trace_step& shown = step(access);
    const site* used = applied_site(access);
    const bool named = used != nullptr && used->use.named;
    return fmt::format("thread {}'s {}{}{}", shown.thread, noun_for(shown),
                       named ? fmt::format(" ({})", shown.site) : "", at(shown.place));
  }

  std::string race(const std::string& name) const {
    if (found_.other == nullptr) {
      return fmt::format("{} of {} does not happen before thread {} frees its memory{}",
                         phrase(*found_.access), name, found_.thread, at(found_.where));
    }
    std::string said = fmt::format("{} and {} race on {}: neither happens before the other",
                                   phrase(*found_.other), phrase(*found_.access), name);
    if (const event* link = find_broken_link(events_, *found_.other, *found_.access)) {
      const bool acquires = (link->mode & mode::acquire) != 0;
      const event& source = *link->source;
      const bool releases = source.released != nullptr &&
                            (*source.released)[found_.other->thread] >= found_.other->index;
      const char* lack = acquires   ? "the write does not release"
                         : releases ? "the read does not acquire"
                                    : "the write does not release and the read does not acquire";
      said += fmt::format("\n{} reads from {}, but does not synchronise with it: {}", phrase(*link),
                          phrase(source), lack);
    }
    return said;
  }

  std::string waiters() const {
    std::string said;
    for (const waiter& each : found_.waiters) {
      if (!said.empty()) said += '\n';
      if (each.spinning) {
        said += fmt::format("thread {} spins for ever{}: no write will change what it reads",
                            each.thread, at(describe(each.where)));
      } else if (each.at->act == action::lock) {
        said += fmt::format("thread {} waits for ever to lock {}{}, which thread {} holds",
                            each.thread, name_of_location(*each.at), at(step(*each.at).place),
                            each.at->source->thread);
      } else {
        said += fmt::format("thread {} waits for ever on {}{}: no notify will wake it", each.thread,
                            name_of_location(*each.at), at(step(*each.at).place));
      }
    }
    return said;
  }

  const finding& found_;
  const graph& events_;
  const traced_execution& traced_;
  bool places_;
};

}  // namespace

failure describe_failure(const finding& found, const execution_view& execution) {
  const std::vector<const event*> in_order =
      events_run_since(execution.events, execution.run_start);
  std::vector<const event*> shown = in_order;
  for (const event* cited : {found.other, found.access}) {
    if (cited == nullptr || !is_outside_graph(*cited)) continue;
    const auto next = std::find_if(shown.begin(), shown.end(), [&](const event* step) {
      return step->thread == cited->thread && step->index == cited->index;
    });
    shown.insert(next, cited);
  }
  traced_execution traced = trace_events(shown, execution);
  failure described{.kind = found.kind,
                    .message = wording(found, execution.events, traced, true).text(),
                    .summary = wording(found, execution.events, traced, false).text(),
                    .place = found.where,
                    .thread = found.thread,
                    .schedule = encode_schedule(in_order, found.thread)};
  std::vector<const event*> culprits{found.access, found.other};
  if (found.kind == failure_kind::data_race && found.other != nullptr) {
    culprits.push_back(find_broken_link(execution.events, *found.other, *found.access));
  }
  for (const waiter& each : found.waiters) culprits.push_back(each.at);
  for (const event* culprit : culprits) {
    const auto index = traced.step_of.find(culprit);
    if (index == traced.step_of.end()) continue;
    trace_step& step = traced.shown.steps[index->second];
    step.culprit = true;
    if (described.place.file.empty()) described.place = step.place;
  }
  described.trace = std::move(traced.shown);
  return described;
}

}  // namespace fencepost::detail::rc11
