#include "report/trace_view.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "runtime/trace_builder.hpp"

namespace fencepost::detail {
namespace {

// A trace longer than this keeps only its ends and the steps that explain the failure.
constexpr int longest_whole_trace = 100;
constexpr int opening_steps = 10;
constexpr int closing_steps = 25;
constexpr int steps_around_culprit = 3;
constexpr int most_marked_steps = 16;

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

std::string where_of(const trace_step& step, const report_options& options) {
  std::string where = options.places && !step.place.file.empty() ? to_string(step.place) : "";
  if (is_named_site(step.site)) return where + (where.empty() ? "" : " ") + step.site;
  const std::string function = short_function_name(step.place.function);
  if (!where.empty() && !function.empty()) where += " in " + function;
  return where;
}

bool is_lifetime_step(const trace_step& step) {
  return step.kind == step_kind::construct || step.kind == step_kind::destroy;
}

std::vector<shown_step> number_steps(const trace& whole, const report_options& options) {
  std::vector<shown_step> steps;
  std::vector<int> numbers(whole.steps.size(), 0);
  for (std::size_t i = 0; i < whole.steps.size(); ++i) {
    const trace_step& step = whole.steps[i];
    if (is_lifetime_step(step) && !step.culprit && !options.every_step) continue;
    numbers[i] = static_cast<int>(steps.size()) + 1;
    steps.push_back({.step = step,
                     .number = numbers[i],
                     .source = step.reads_from < 0 ? 0 : numbers.at(step.reads_from)});
  }
  // The read comes later, so it has no number until now.
  for (shown_step& shown : steps) {
    if (shown.step.overtakes < 0) continue;
    shown.overtakes = numbers.at(shown.step.overtakes);
    steps.at(shown.overtakes - 1).passed_by.push_back(shown.number);
  }
  return steps;
}

// Each write that overtakes and each thread's first read of it, then the read that it passed and
// what that saw. Without them a trace would hide its cycle.
void keep_cycles(const std::vector<shown_step>& steps, std::set<int>& kept) {
  std::set<std::pair<int, int>> readers;  // a write's number, and a thread
  for (const shown_step& shown : steps) {
    const bool sees_early = shown.source != 0 && steps[shown.source - 1].overtakes != 0 &&
                            readers.emplace(shown.source, shown.step.thread).second;
    if (sees_early || shown.overtakes != 0 || !shown.passed_by.empty()) {
      kept.insert({shown.number, shown.source});
    }
  }
}

// The numbers of the steps to show; some may lie outside the trace.
std::set<int> telling_steps(const std::vector<shown_step>& steps, bool every_step) {
  const int total = static_cast<int>(steps.size());
  std::set<int> kept;
  const auto keep = [&](int first, int last) {
    for (int number = first; number <= last; ++number) kept.insert(number);
  };
  keep(1, every_step || total <= longest_whole_trace ? total : opening_steps);
  keep(total - closing_steps + 1, total);
  std::set<int> threads_seen;
  int culprits = 0;
  int stale_reads = 0;
  for (int number = total; number > 0; --number) {
    const shown_step& shown = steps[number - 1];
    const bool culprit = shown.step.culprit && ++culprits <= most_marked_steps;
    const bool stale = shown.step.stale && ++stale_reads <= most_marked_steps;
    const bool threads_last = threads_seen.insert(shown.step.thread).second;
    if (culprit) keep(number - steps_around_culprit, number + steps_around_culprit);
    if (culprit || stale || threads_last) kept.insert({number, shown.source});
  }
  keep_cycles(steps, kept);
  return kept;
}

// These failures strike between steps, so the trace ends with a row that says in which thread.
bool needs_closing_step(const failure& failed) {
  return failed.kind == failure_kind::check || failed.kind == failure_kind::exception ||
         failed.kind == failure_kind::crash;
}

shown_step closing_step(const failure& failed, int number, const report_options& options) {
  const trace_step step{
      .thread = failed.thread, .kind = step_kind::choice, .place = failed.place, .culprit = true};
  return {.step = step,
          .number = number,
          .action = failed.kind == failure_kind::check ? "check fails"
                                                       : std::string(to_string(failed.kind)),
          .where = where_of(step, options)};
}

}  // namespace

trace_view view_of(const failure& failed, const report_options& options) {
  const trace& whole = failed.trace;
  std::vector<shown_step> steps = number_steps(whole, options);
  const std::set<int> kept = telling_steps(steps, options.every_step);
  trace_view view;
  std::set<int> threads;
  std::set<int> locations;
  for (shown_step& shown : steps) {
    if (!kept.contains(shown.number)) continue;
    shown.action = action_of(shown.step, whole);
    shown.where = where_of(shown.step, options);
    shown.source_shown = shown.source != 0 && kept.contains(shown.source);
    threads.insert(shown.step.thread);
    if (shown.step.location >= 0) locations.insert(shown.step.location);
    view.steps.push_back(std::move(shown));
  }
  if (!steps.empty() && needs_closing_step(failed)) {
    view.steps.push_back(closing_step(failed, static_cast<int>(steps.size()) + 1, options));
    threads.insert(failed.thread);
  }
  view.threads.assign(threads.begin(), threads.end());
  view.locations.assign(locations.begin(), locations.end());
  return view;
}

bool has_known_source(const trace_step& step) {
  if (step.reads_from == source_not_shown) return false;
  const step_kind kind = step.kind;
  // Instrumented code's plain accesses stay out of the graph, and have neither source nor value.
  if (kind == step_kind::read) return step.reads_from >= 0 || !step.read.empty();
  return kind == step_kind::load || kind == step_kind::rmw || kind == step_kind::failed_cas ||
         kind == step_kind::wait;
}

std::string thread_title(int thread) {
  return thread == 0 ? "main" : fmt::format("thread {}", thread);
}

std::string headline(const failure& failed, const report_options& options) {
  return fmt::format("{}: {}", to_string(failed.kind),
                     options.places ? failed.message : failed.summary);
}

}  // namespace fencepost::detail
