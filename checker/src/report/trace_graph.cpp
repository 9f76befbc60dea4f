// A counterexample as a graph, in DOT and in Mermaid.
#include <map>
#include <string_view>

#include <fmt/core.h>

#include <fencepost/report.hpp>

#include "report/text.hpp"
#include "report/trace_view.hpp"

namespace fencepost {
namespace detail {
namespace {

enum class arrow_kind { program_order, gap, thread_order, reads_from, stale, synchronises };

struct arrow {
  int from;
  int to;
  arrow_kind kind;
};

struct arrow_style {
  std::string_view dot;
  std::string_view mermaid;
};

arrow_style style_of(arrow_kind kind) {
  switch (kind) {
    case arrow_kind::program_order:
      return {"weight=10", "-->"};
    case arrow_kind::gap:
      return {R"(weight=10, label="...")", R"(-->|"..."|)"};
    case arrow_kind::thread_order:
      return {"color=gray", "-.->"};
    case arrow_kind::reads_from:
      return {R"(label="rf", color=blue, style=dashed)", R"(-.->|"rf"|)"};
    case arrow_kind::stale:
      return {R"(label="rf, stale", color=red, style=dashed)", R"(-.->|"rf, stale"|)"};
    case arrow_kind::synchronises:
      return {R"(label="rf, sync", color=darkgreen, style=bold)", R"(==>|"rf, sync"|)"};
  }
  return {};
}

// Program order, and the order from starting a thread to its first step and from its last to the
// join. A thread's number is used again by the next parallel().
void add_order_arrows(const trace_view& view, std::vector<arrow>& arrows) {
  std::map<int, int> latest;  // thread to step
  int spawn = 0;
  int last_gap = 0;
  int previous = 0;
  for (const shown_step& shown : view.steps) {
    if (shown.number != previous + 1) last_gap = shown.number;
    previous = shown.number;
    const int thread = shown.step.thread;
    if (const auto before = latest.find(thread); before != latest.end()) {
      const bool gap = before->second < last_gap;
      arrows.push_back(
          {before->second, shown.number, gap ? arrow_kind::gap : arrow_kind::program_order});
    } else if (spawn != 0) {
      arrows.push_back({spawn, shown.number, arrow_kind::thread_order});
    }
    if (thread == 0 && shown.step.kind == step_kind::join) {
      for (const auto& [joined, last] : latest) {
        if (joined != 0) arrows.push_back({last, shown.number, arrow_kind::thread_order});
      }
      latest.clear();
    }
    if (shown.step.kind == step_kind::spawn) spawn = shown.number;
    latest[thread] = shown.number;
  }
}

std::vector<arrow> arrows_of(const trace_view& view) {
  std::vector<arrow> arrows;
  add_order_arrows(view, arrows);
  for (const shown_step& shown : view.steps) {
    if (!shown.source_shown) continue;
    arrow_kind kind = shown.step.synchronises ? arrow_kind::synchronises : arrow_kind::reads_from;
    if (shown.step.stale) kind = arrow_kind::stale;
    arrows.push_back({shown.source, shown.number, kind});
  }
  return arrows;
}

using escaper = std::string (*)(std::string_view);

// A read with no arrow says in words what it saw.
std::string node_label(const shown_step& shown, escaper escape, const char* line_break) {
  std::string label = escape(fmt::format("({}) {}", shown.number, shown.action));
  if (has_known_source(shown.step) && !shown.source_shown) {
    label += line_break;
    label += shown.source == 0 ? "saw the initial value" : fmt::format("saw step {}", shown.source);
    if (shown.step.stale) label += ", stale";
  }
  if (!shown.where.empty()) label += line_break + escape(shown.where);
  return label;
}

std::string title_label(const failure& failed, const report_options& options, escaper escape,
                        const char* line_break) {
  const std::string title = headline(failed, options);
  std::string label;
  for (std::size_t start = 0; start < title.size();) {
    const std::size_t end = std::min(title.find('\n', start), title.size());
    label += (start == 0 ? "" : line_break) + escape(title.substr(start, end - start));
    start = end + 1;
  }
  return label;
}

}  // namespace
}  // namespace detail

std::string to_dot(const failure& failed, const report_options& options) {
  const detail::trace_view view = detail::view_of(failed, options);
  std::string dot = fmt::format(
      "digraph counterexample {{\n  label=\"{}\";\n  labelloc=t;\n  newrank=true;\n  node "
      "[shape=box];\n",
      detail::title_label(failed, options, detail::escape_dot, "\\n"));
  for (const int thread : view.threads) {
    dot += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\";\n", thread,
                       detail::thread_title(thread));
    for (const detail::shown_step& shown : view.steps) {
      if (shown.step.thread != thread) continue;
      dot += fmt::format("    s{} [label=\"{}\"{}];\n", shown.number,
                         detail::node_label(shown, detail::escape_dot, "\\n"),
                         shown.step.culprit ? ", color=red, penwidth=3" : "");
    }
    dot += "  }\n";
  }
  for (const auto& [from, to, kind] : detail::arrows_of(view)) {
    dot += fmt::format("  s{} -> s{} [{}];\n", from, to, detail::style_of(kind).dot);
  }
  return dot + "}\n";
}

std::string to_mermaid(const failure& failed, const report_options& options) {
  const detail::trace_view view = detail::view_of(failed, options);
  std::string chart =
      fmt::format("flowchart TB\n  failure([\"{}\"]):::culprit\n",
                  detail::title_label(failed, options, detail::escape_mermaid, "<br>"));
  for (const int thread : view.threads) {
    chart += fmt::format("  subgraph t{} [\"{}\"]\n", thread, detail::thread_title(thread));
    for (const detail::shown_step& shown : view.steps) {
      if (shown.step.thread != thread) continue;
      chart += fmt::format("    s{}[\"{}\"]{}\n", shown.number,
                           detail::node_label(shown, detail::escape_mermaid, "<br>"),
                           shown.step.culprit ? ":::culprit" : "");
    }
    chart += "  end\n";
  }
  // An invisible link keeps the title above the steps.
  if (!view.steps.empty()) chart += fmt::format("  failure ~~~ s{}\n", view.steps.front().number);
  for (const auto& [from, to, kind] : detail::arrows_of(view)) {
    chart += fmt::format("  s{} {} s{}\n", from, detail::style_of(kind).mermaid, to);
  }
  return chart + "  classDef culprit stroke:#d00,stroke-width:3px\n";
}

}  // namespace fencepost
