#include "report/trace_view.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/trace_selection.hpp"
#include "report/trace_why.hpp"
#include "runtime/trace_builder.hpp"

namespace fencepost::detail {
namespace {

std::string operation_text(const trace_step& step, const std::string& object) {
  switch (step.kind) {
    case step_kind::load:
      return fmt::format("load {}: {}", object, step.read);
    case step_kind::store:
      return fmt::format("store {} = {}", object, step.written);
    case step_kind::rmw:
      return fmt::format("{} {}: {} -> {}", step.detail, object, step.read, step.written);
    case step_kind::failed_cas:
      return fmt::format("CAS {} fails{}: {}", object, step.spurious ? " spuriously" : "",
                         step.read);
    case step_kind::wait:
      return fmt::format("wait {}: {}", object, step.read);
    case step_kind::fence:
      return "fence";
    case step_kind::read:
      return "read " + object + (step.read.empty() ? "" : ": " + step.read);
    case step_kind::write:
      return "write " + object + (step.written.empty() ? "" : " = " + step.written);
    case step_kind::construct:
      return "construct " + object + (step.written.empty() ? "" : " = " + step.written);
    case step_kind::destroy:
      return "destroy " + object;
    case step_kind::lock:
      return "lock " + object;
    case step_kind::failed_lock:
      return "cannot lock " + object;
    case step_kind::unlock:
      return "unlock " + object;
    case step_kind::sleep:
      return "sleep on " + object;
    case step_kind::wake:
      return "wake from " + object;
    case step_kind::notify:
      return "notify " + object;
    case step_kind::choice:
      return "choose " + step.read;
    case step_kind::spawn:
      return "start threads";
    case step_kind::join:
      return "join threads";
    case step_kind::call:
      return step.detail + " " + object;
  }
  return {};
}

// The other kinds have their detail in the operation's name, or one that only repeats it.
bool has_remark(const trace_step& step) { return !step.detail.empty() && !step.order; }

std::string action_of(const trace_step& step, const trace& whole) {
  std::string action =
      operation_text(step, step.location < 0 ? "" : whole.locations.at(step.location).name);
  if (has_remark(step) && step.kind != step_kind::rmw && step.kind != step_kind::call)
    action += " (" + step.detail + ")";
  if (step.order) action += fmt::format(" ({})", to_string(*step.order));
  return action;
}

// An unnamed site is called "file.cpp:12" or "file.cpp:12/failure".
bool is_named_site(std::string_view site) {
  constexpr std::string_view failure_suffix = "/failure";
  if (site.ends_with(failure_suffix)) site.remove_suffix(failure_suffix.size());
  const std::size_t last = site.find_last_not_of("0123456789");
  return !site.empty() && (last >= site.size() - 1 || site[last] != ':');
}

// "queue::push" for "bool lib::queue<int>::push(int const&)". A model's body and lambdas have none.
std::string short_function_name(std::string_view full) {
  if (full.find("operator()") != full.npos || full.starts_with("fencepost_model_")) return "";
  const std::size_t symbol = full.find("operator");
  std::string name;
  int depth = 0;
  for (const char letter : full.substr(0, symbol)) {
    if (letter == '<' || letter == '(') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' || letter == ')') --depth;
  }
  if (name.ends_with(" const")) name.erase(name.rfind(' '));
  name.erase(0, name.rfind(' ') + 1);
  const std::size_t last = name.rfind("::");
  const std::size_t outer = last != name.npos && last != 0 ? name.rfind("::", last - 1) : last;
  if (outer != name.npos) name.erase(0, outer + 2);
  if (symbol != full.npos) name += full.substr(symbol, full.find('(', symbol) - symbol);
  return name;
}

std::string_view base_name(const source_place& place) {
  return std::string_view(place.file).substr(place.file.rfind('/') + 1);
}

// The frames from the step's own outwards.
std::span<const source_place> frames_of(const trace_step& step, const trace& whole) {
  if (step.calls < 0) return {};
  const std::span<const source_place> frames = whole.calls.at(step.calls).frames;
  // A function may pass on its caller's place, and a call may run over several lines.
  const auto distance = [&](const source_place& frame) {
    constexpr int longest_call = 3;
    const int lines = std::abs(frame.line - step.place.line);
    return base_name(frame) == base_name(step.place) && lines <= longest_call ? lines : INT_MAX;
  };
  if (frames.empty() || distance(frames.front()) != INT_MAX) return frames;
  return {std::ranges::min_element(frames, {}, distance), frames.end()};
}

// ":12, :30, model.cpp:7", which names a file where it differs from the one before.
std::string callers_text(std::span<const source_place> frames) {
  constexpr std::size_t most_callers = 4;
  std::vector<std::string> said;
  const source_place* inner = &frames.front();
  for (const source_place& frame : frames.subspan(1)) {
    if (said.size() >= most_callers - 1 && &frame != &frames.back()) {
      if (said.back() != "...") said.emplace_back("...");
      continue;
    }
    if (frame.line == inner->line && frame.file == inner->file) continue;
    said.push_back(frame.file == inner->file ? fmt::format(":{}", frame.line) : to_string(frame));
    inner = &frame;
  }
  return said.empty() ? "" : fmt::format(", called from {}", fmt::join(said, ", "));
}

std::string where_of(const trace_step& step, const trace& whole, const report_options& options) {
  const std::span<const source_place> frames = frames_of(step, whole);
  std::string where = options.places && !step.place.file.empty() ? to_string(step.place) : "";
  const std::string function =
      short_function_name((frames.empty() ? step.place : frames.front()).function);
  const std::string name = is_named_site(step.site) ? step.site
                           : function.empty() || (where.empty() && frames.empty())
                               ? ""
                               : "in " + function;
  where += (where.empty() || name.empty() ? "" : " ") + name;
  return options.places && !frames.empty() && !where.empty() ? where + callers_text(frames) : where;
}

bool has_known_source(const trace_step& step) {
  if (step.reads_from == source_not_shown) return false;
  // Instrumented code's plain accesses stay out of the graph, and have neither source nor value.
  if (step.kind == step_kind::read) return step.reads_from >= 0 || !step.read.empty();
  return is_atomic_read(step);
}

std::string saw_text(const shown_step& shown, const trace_edges& edges) {
  const int source = shown.step.reads_from;
  if (shown.source != 0) return fmt::format("#{}", shown.source);
  if (!has_known_source(shown.step)) return "";
  if (source < 0 || is_lifetime_step(edges[source])) return "initial";
  return source < edges.first_spawn() ? "set-up" : "earlier";
}

shown_step closing_step(const failure& failed, int number, const report_options& options) {
  const trace_step step{.thread = failed.thread,
                        .kind = step_kind::choice,
                        .place = failed.place,
                        .culprit = true,
                        .calls = failed.trace.failed_in};
  return {.step = step,
          .number = number,
          .action = failed.races_with_free               ? "free its memory"
                    : failed.kind == failure_kind::check ? "check fails"
                                                         : std::string(to_string(failed.kind)),
          .where = where_of(step, failed.trace, options)};
}

selection steps_to_show(const failure& failed, const trace_edges& edges, const trace_story& story,
                        bool every_step) {
  if (every_step) {
    selection all;
    for (int index = 0; index < edges.size(); ++index) all.steps.push_back({index, ""});
    return all;
  }
  std::vector<int> cited;
  explain_failure(failed, edges, story, [&](int index) { return cited.emplace_back(index); });
  return select_steps(failed, edges, story, cited);
}

}  // namespace

trace_view view_of(const failure& failed, const report_options& options) {
  const trace& whole = failed.trace;
  if (whole.steps.empty()) return {};
  const trace_edges edges(whole);
  const trace_story story = story_of(failed, edges);
  selection chosen = steps_to_show(failed, edges, story, options.every_step);
  std::vector<int> numbers(whole.steps.size(), 0);
  for (int at = 0; at < std::ssize(chosen.steps); ++at) numbers[chosen.steps[at].index] = at + 1;
  const auto number_of = [&](int index) { return index < 0 ? 0 : numbers.at(index); };

  trace_view view{.folded_at_end = std::move(chosen.folded_at_end),
                  .why = explain_failure(failed, edges, story, number_of),
                  .is_abridged = chosen.steps.size() < whole.steps.size()};
  std::set<int> threads;
  std::set<int> locations;
  for (auto& [index, folded] : chosen.steps) {
    const trace_step& step = whole.steps[index];
    shown_step& shown = view.steps.emplace_back(shown_step{.step = step,
                                                           .number = numbers[index],
                                                           .action = action_of(step, whole),
                                                           .source = number_of(step.reads_from),
                                                           .where = where_of(step, whole, options),
                                                           .folded = std::move(folded),
                                                           .overtakes = number_of(step.overtakes)});
    shown.saw = saw_text(shown, edges);
    if (!options.every_step && !whole.is_partial) {
      shown.step.stale = is_atomic_read(step) && story.missed_by(index) >= 0;
    }
    threads.insert(step.thread);
    if (step.location >= 0) locations.insert(step.location);
  }
  for (const shown_step& shown : view.steps) {
    if (shown.overtakes != 0) view.steps[shown.overtakes - 1].passed_by.push_back(shown.number);
  }
  if (strikes_between_steps(failed)) {
    view.steps.push_back(closing_step(failed, static_cast<int>(view.steps.size()) + 1, options));
    view.steps.back().folded = std::exchange(view.folded_at_end, "");
    threads.insert(failed.thread);
  }
  view.threads.assign(threads.begin(), threads.end());
  view.locations.assign(locations.begin(), locations.end());
  return view;
}

std::string headline(const failure& failed, const report_options& options) {
  std::string said = options.places ? failed.message : failed.summary;
  // The sentence that ends the trace says the same.
  const std::size_t cause = failed.trace.steps.empty() ? said.npos : said.find(failed.cause);
  if (cause != said.npos) said.erase(cause, failed.cause.size());
  return fmt::format("{}{}: {}", to_string(failed.kind),
                     failed.kind == failure_kind::check ? " failed" : "", said);
}

}  // namespace fencepost::detail
