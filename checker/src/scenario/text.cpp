#include "scenario/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <ostream>

#include <fencepost/scenario/search.hpp>

#include "report/result_text.hpp"
#include "report/text.hpp"

namespace fencepost {
namespace {

std::string calls_source(const std::vector<call>& calls) {
  std::vector<std::string> items;
  items.reserve(calls.size());
  for (const call& each : calls) {
    items.push_back(fmt::format("call({:?}{}{})", each.operation,
                                each.arguments.empty() ? "" : ", ",
                                fmt::join(each.arguments, ", ")));
  }
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string scenario_source(const scenario& calls) {
  std::vector<std::string> threads;
  threads.reserve(calls.threads.size());
  for (const std::vector<call>& thread : calls.threads) threads.push_back(calls_source(thread));
  return fmt::format(
      "{{\n"
      "      .setup = {},\n"
      "      .threads = {{{}}},\n"
      "      .teardown = {}}}",
      calls_source(calls.setup), fmt::join(threads, ",\n                  "),
      calls_source(calls.teardown));
}

std::string options_source(const model_options& options) {
  const model_options usual;
  std::string text;
  if (options.spurious != usual.spurious) text += fmt::format(", .spurious = {}", options.spurious);
  text += R"(, .engines = "rc11")";
  if (options.max_steps != usual.max_steps) {
    text += fmt::format(", .max_steps = {}", options.max_steps);
  }
  if (options.stack_size != usual.stack_size) {
    text += fmt::format(", .stack_size = {}", options.stack_size);
  }
  if (options.check_leaks) text += ", .check_leaks = true";
  if (options.memory_model.chosen != usual.memory_model.chosen) {
    text += fmt::format(R"(, .memory_model = "{}")", to_string(options.memory_model.chosen));
  }
  return text;
}

// "queue_calls<4>()" gives "queue_calls_4".
std::string identifier_from(const std::string& expression) {
  std::string name;
  for (const char letter : expression) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
      name += letter;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::string call_line(const finished_call& shown, const history& calls, bool after_threads) {
  const int thread = shown.by.thread;
  std::string line = fmt::format(
      "\ncall {}, {}: {}({})", shown.by.id,
      thread != 0 ? fmt::format("thread {}", thread) : (after_threads ? "teardown" : "setup"),
      shown.operation(), fmt::join(shown.made->arguments, ", "));
  if (const std::string value = shown.result.text(); !value.empty()) line += " -> " + value;
  for (const finished_call& other : calls) {
    const bool crosses = thread != 0 && other.by.thread != 0 && other.by.thread != thread;
    if (crosses && other.happens_before(shown)) line += fmt::format(", after call {}", other.by.id);
  }
  return line;
}

}  // namespace

std::string call_result::text() const {
  if (form_ == form::nothing) return "";
  if (form_ == form::absent) return "none";
  if (form_ == form::truth) return value() != 0 ? "true" : "false";
  if (form_ == form::number) return std::to_string(value());
  return fmt::format("[{}]", fmt::join(values_, ", "));
}

std::ostream& operator<<(std::ostream& out, const scenario& calls) {
  return out << scenario_source(calls);
}

std::string detail::describe_history(const any_specification& spec, const history& calls,
                                     const std::vector<call_result>& final_states) {
  std::string text;
  bool after_threads = false;
  for (const finished_call& each : calls) {
    after_threads = after_threads || each.by.thread != 0;
    text += call_line(each, calls, after_threads);
  }
  for (std::size_t i = 0; i < final_states.size(); ++i) {
    text +=
        fmt::format("\nat the end: {} -> {}", spec.final_states[i].name, final_states[i].text());
  }
  return text;
}

std::string detail::model_source(const any_specification& spec, const scenario& calls,
                                 const model_options& options) {
  return fmt::format(
      "FENCEPOST_MODEL(scenario, {}{}) {{\n"
      "  using fencepost::call;\n"
      "  fencepost::run_scenario({}, {});\n"
      "}}\n",
      identifier_from(spec.expression), options_source(options), spec.expression,
      scenario_source(calls));
}

std::string to_text(const scenario_result& found, const report_options& options) {
  std::string text = fmt::format("{}: {} with {} under {}, seed={}\n", to_string(found.verdict),
                                 detail::counted(found.scenarios, "scenario"),
                                 detail::counted(found.executions, "execution"),
                                 to_string(found.memory_model), found.seed);
  if (!found.message.empty()) text += detail::printable_lines(found.message, "  ");
  for (const load_buffering_race& race : found.load_buffering_races) {
    text += "warning: " + detail::describe_race(race) + '\n';
  }
  if (found.failure && found.culprit) {
    text += fmt::format("shrunk to {} in {}\n\n{}", detail::counted(found.culprit->size(), "call"),
                        detail::counted(found.shrinks, "step"), to_text(*found.failure, options));
  }
  if (found.culprit) text += "\nThis scenario as a model:\n\n" + found.model;
  return text;
}

}  // namespace fencepost
