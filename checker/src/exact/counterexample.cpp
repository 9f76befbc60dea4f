#include "exact/counterexample.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/sites.hpp"
#include "runtime/symbols.hpp"
#include "runtime/thread_title.hpp"
#include "runtime/trace_builder.hpp"

namespace fencepost::detail::exact {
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
    case step_kind::call:
      return "call";
    default:
      return "wait";
  }
}

// Words a finding twice: with places for the message, and without them for the summary.
class wording {
 public:
  wording(const finding& found, const traced_execution& traced, bool places)
      : found_(found), traced_(traced), places_(places) {}

  std::string text() const {
    if (!found_.waiters.empty()) return waiters();
    if (traced_.access < 0) {
      std::string summary = found_.summary;
      if (found_.subject != nullptr) summary.replace(summary.find("{}"), 2, traced_.subject);
      if (!places_) return summary;
      if (found_.kind == failure_kind::leak) return summary + at(found_.where);
      return fmt::format("{} ({}{})", summary, thread_title(found_.thread), at(found_.where));
    }
    const std::string& name = name_of_location(traced_.shown.steps[traced_.access]);
    if (found_.kind == failure_kind::data_race) return race(name);
    if (traced_.other < 0) {
      return fmt::format("{} uses {}, which lies in freed memory", access(), name);
    }
    return fmt::format("{} uses {} after {}", access(), name, other());
  }

  // A line for the read that should have synchronised the accesses of a race.
  std::string link() const {
    const event* const read = found_.link;
    if (read == nullptr) return "";
    const event& source = *read->source;
    const position earlier = position_of(found_.other);
    const bool releases =
        source.released != nullptr && (*source.released)[earlier.thread] >= earlier.index;
    const char* lack = read->acquires() ? "the write does not release"
                       : releases       ? "the read does not acquire"
                                  : "the write does not release and the read does not acquire";
    return fmt::format("\n{} reads from {}, but does not synchronise with it: {}", phrase(*read),
                       phrase(source), lack);
  }

  // A line for each write that has to be held back, of those that the trace shows early or not.
  std::string cycle(const cycle_explanation& cycles, bool as_shown) const {
    std::string said;
    for (const overtaking& each : cycles.to_hold_back) {
      if (as_shown != (step(*each.write).overtakes >= 0)) continue;
      said += fmt::format("\n{} {} {}: to prevent that, make the {} release or the {} acquire",
                          phrase(*each.write), as_shown ? "overtakes" : "could as well overtake",
                          phrase(*each.read), short_noun(*each.write), short_noun(*each.read));
    }
    return said;
  }

 private:
  std::string short_noun(const event& cited) const {
    trace_step shown = step(cited);
    shown.order.reset();
    return noun_for(shown);
  }

  const trace_step& step(const event& shown) const {
    return traced_.shown.steps[traced_.step_of.at(&shown)];
  }

  const std::string& name_of_location(const trace_step& shown) const {
    return traced_.shown.locations[shown.location].name;
  }

  std::string at(const source_place& place) const {
    return places_ && !place.file.empty() ? " at " + to_string(place) : "";
  }

  std::string phrase(const cited_access& cited, const trace_step& shown) const {
    const auto* recorded = std::get_if<const event*>(&cited);
    const site* used = recorded != nullptr ? (*recorded)->applied_site() : nullptr;
    const bool named = used != nullptr && used->use.named;
    return fmt::format("{}'s {}{}{}", thread_title(shown.thread), noun_for(shown),
                       named ? fmt::format(" ({})", shown.site) : "", at(shown.place));
  }

  std::string phrase(const event& cited) const { return phrase(&cited, step(cited)); }
  std::string access() const { return phrase(found_.access, traced_.shown.steps[traced_.access]); }
  std::string other() const { return phrase(found_.other, traced_.shown.steps[traced_.other]); }

  std::string race(const std::string& name) const {
    if (traced_.other < 0) {
      return fmt::format("{} of {} does not happen before {} frees its memory{}", access(), name,
                         thread_title(found_.thread), at(found_.where));
    }
    return fmt::format("{} and {} race on {}: neither happens before the other", other(), access(),
                       name);
  }

  std::string waiters() const {
    std::string said;
    for (const waiter& each : found_.waiters) {
      if (!said.empty()) said += '\n';
      if (each.spinning) {
        said += fmt::format("{} spins for ever{}: no write will change what it reads",
                            thread_title(each.thread), at(describe(each.where)));
      } else if (each.at->op == operation::lock) {
        said += fmt::format("{} waits for ever to lock {}{}, which {} holds",
                            thread_title(each.thread), name_of_location(step(*each.at)),
                            at(step(*each.at).place), thread_title(each.at->source->thread));
      } else if (each.at->op == operation::library_call) {
        said += fmt::format("{} waits for ever to {} {}{}", thread_title(each.thread),
                            step(*each.at).detail, name_of_location(step(*each.at)),
                            at(step(*each.at).place));
      } else {
        said += fmt::format("{} waits for ever on {}{}: no notify will wake it",
                            thread_title(each.thread), name_of_location(step(*each.at)),
                            at(step(*each.at).place));
      }
    }
    return said;
  }

  const finding& found_;
  const traced_execution& traced_;
  bool places_;
};

// Of a long sample, whose trace has only the last steps.
void mark_gaps(traced_execution& traced) {
  for (const auto& [step, index] : traced.step_of) {
    trace_step& shown = traced.shown.steps[index];
    if (step->prev->index == 0) shown.synchronises = false;
    if (step->source == nullptr || shown.reads_from >= 0) continue;
    if (step->source->loc == nullptr) shown.stale = false;
    if (step->source != &step->loc->initial) shown.reads_from = source_not_shown;
  }
}

// Not if a stronger order would have helped, or if both threads ran the same line, as in `n += 1`.
bool may_be_deliberate(const finding& found, const traced_execution& traced) {
  if (found.link != nullptr || traced.other < 0) return false;
  return traced.shown.steps[traced.access].place != traced.shown.steps[traced.other].place;
}

}  // namespace

failure describe_failure(const finding& found, const run_view& run) {
  traced_execution traced = trace_run(run, found);
  if (run.is_partial) mark_gaps(traced);
  const wording with_places(found, traced, true);
  const std::string cause = with_places.link() + with_places.cycle(run.cycles, true);
  failure described{.kind = found.kind,
                    .message = with_places.text() + cause + with_places.cycle(run.cycles, false),
                    .summary = wording(found, traced, false).text(),
                    .place = found.where,
                    .thread = found.thread,
                    .races_with_free = found.kind == failure_kind::data_race && traced.other < 0,
                    .cause = cause};
  if (!found.advice.text.empty() &&
      (!found.advice.is_for_deliberate_race || may_be_deliberate(found, traced))) {
    described.message += '\n' + found.advice.text;
  }
  const auto blame = [&](int index) {
    if (index < 0) return;
    trace_step& step = traced.shown.steps[index];
    step.culprit = true;
    if (described.place.file.empty()) described.place = step.place;
  };
  const auto blame_event = [&](const event* culprit) {
    const auto index = traced.step_of.find(culprit);
    if (index != traced.step_of.end()) blame(index->second);
  };
  blame(traced.access);
  blame(traced.other);
  for (const waiter& each : found.waiters) blame_event(each.at);
  described.trace = std::move(traced.shown);
  return described;
}

}  // namespace fencepost::detail::exact
