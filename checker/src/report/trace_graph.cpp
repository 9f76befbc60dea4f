// A counterexample as a graph, in DOT and in Mermaid.
#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fencepost/report.hpp>

#include "report/text.hpp"
#include "report/trace_view.hpp"

namespace fencepost {
namespace detail {
namespace {

enum class arrow_kind {
  program_order,
  gap,
  overtaken,
  thread_order,
  reads_from,
  stale,
  synchronises,
};

struct arrow {
  int from;
  int to;
  arrow_kind kind;
  bool closes_cycle = false;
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
    case arrow_kind::overtaken:
      return {R"(weight=10, label="overtaken by", color=darkorange, style=bold)",
              R"(==>|"overtaken by"|)"};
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
//
// A write that overtakes branches off from the read that it passed: the trace does not say which of
// the thread's later steps it precedes.
void add_order_arrows(const trace_view& view, std::vector<arrow>& arrows) {
  std::map<int, int> latest;  // thread to step
  std::vector<int> branches;
  std::set<int> passed;
  int spawn = 0;
  int last_gap = 0;
  for (const shown_step& shown : view.steps) {
    if (!shown.folded.empty()) last_gap = shown.number;
    if (shown.overtakes != 0) {
      arrows.push_back({shown.overtakes, shown.number, arrow_kind::overtaken});
      branches.push_back(shown.number);
      passed.insert(shown.overtakes);
      continue;
    }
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
        if (joined == 0 || passed.contains(last)) continue;
        arrows.push_back({last, shown.number, arrow_kind::thread_order});
      }
      for (const int last : branches) {
        arrows.push_back({last, shown.number, arrow_kind::thread_order});
      }
      latest.clear();
      branches.clear();
    }
    if (shown.step.kind == step_kind::spawn) spawn = shown.number;
    latest[thread] = shown.number;
  }
}

std::vector<arrow> arrows_of(const trace_view& view) {
  std::vector<arrow> arrows;
  add_order_arrows(view, arrows);
  std::set<int> overtaking;
  for (const shown_step& shown : view.steps) {
    if (shown.overtakes != 0) overtaking.insert(shown.number);
    if (shown.source == 0) continue;
    arrow_kind kind = shown.step.synchronises ? arrow_kind::synchronises : arrow_kind::reads_from;
    if (shown.step.stale) kind = arrow_kind::stale;
    arrows.push_back({shown.source, shown.number, kind, overtaking.contains(shown.source)});
  }
  return arrows;
}

// A layout follows the order of the nodes, so a write goes back below the read that it overtook.
std::vector<shown_step> nodes_of(const trace_view& view, int thread) {
  std::vector<shown_step> nodes = view.steps;
  std::erase_if(nodes, [&](const shown_step& shown) { return shown.step.thread != thread; });
  const auto place = [](const shown_step& shown) {
    return shown.overtakes != 0 ? std::pair(shown.overtakes, shown.number)
                                : std::pair(shown.number, 0);
  };
  std::sort(nodes.begin(), nodes.end(),
            [&](const shown_step& a, const shown_step& b) { return place(a) < place(b); });
  return nodes;
}

using escaper = std::string (*)(std::string_view);

// A read with no arrow says in words what it saw.
std::string node_label(const shown_step& shown, escaper escape, const char* line_break) {
  std::string label = escape(fmt::format("({}) {}", shown.number, shown.action));
  if (!shown.folded.empty()) label.insert(0, escape("after " + shown.folded) + line_break);
  if (!shown.saw.empty() && shown.source == 0) {
    label += line_break;
    label += shown.saw == "earlier" ? "saw an earlier write"
                                    : fmt::format("saw the {} value", shown.saw);
    if (shown.step.stale) label += ", stale";
  }
  if (shown.overtakes != 0) {
    label += fmt::format("{}OVERTAKES step {}", line_break, shown.overtakes);
  }
  if (!shown.passed_by.empty()) {
    label += fmt::format("{}passed by step {}", line_break, fmt::join(shown.passed_by, ", "));
  }
  if (!shown.where.empty()) label += line_break + escape(shown.where);
  return label;
}

std::string title_label(const failure& failed, const trace_view& view,
                        const report_options& options, escaper escape, const char* line_break) {
  const std::string title =
      headline(failed, options) + (view.why.empty() ? "" : "\nWhy: " + view.why);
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
      detail::title_label(failed, view, options, detail::escape_dot, "\\n"));
  for (const int thread : view.threads) {
    dot += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\";\n", thread,
                       detail::thread_title(thread));
    for (const detail::shown_step& shown : detail::nodes_of(view, thread)) {
      dot += fmt::format("    s{} [label=\"{}\"{}];\n", shown.number,
                         detail::node_label(shown, detail::escape_dot, "\\n"),
                         shown.step.culprit ? ", color=red, penwidth=3" : "");
    }
    dot += "  }\n";
  }
  for (const detail::arrow& each : detail::arrows_of(view)) {
    // Left to break a cycle itself, Graphviz may turn program order upside down.
    dot +=
        fmt::format("  s{} -> s{} [{}{}];\n", each.from, each.to, detail::style_of(each.kind).dot,
                    each.closes_cycle ? ", constraint=false" : "");
  }
  return dot + "}\n";
}

std::string to_mermaid(const failure& failed, const report_options& options) {
  const detail::trace_view view = detail::view_of(failed, options);
  std::string chart =
      fmt::format("flowchart TB\n  failure([\"{}\"]):::culprit\n",
                  detail::title_label(failed, view, options, detail::escape_mermaid, "<br>"));
  for (const int thread : view.threads) {
    chart += fmt::format("  subgraph t{} [\"{}\"]\n", thread, detail::thread_title(thread));
    for (const detail::shown_step& shown : detail::nodes_of(view, thread)) {
      chart += fmt::format("    s{}[\"{}\"]{}\n", shown.number,
                           detail::node_label(shown, detail::escape_mermaid, "<br>"),
                           shown.step.culprit ? ":::culprit" : "");
    }
    chart += "  end\n";
  }
  // An invisible link keeps the title above the steps.
  if (!view.steps.empty()) chart += fmt::format("  failure ~~~ s{}\n", view.steps.front().number);
  for (const detail::arrow& each : detail::arrows_of(view)) {
    chart += fmt::format("  s{} {} s{}\n", each.from, detail::style_of(each.kind).mermaid, each.to);
  }
  return chart + "  classDef culprit stroke:#d00,stroke-width:3px\n";
}

}  // namespace fencepost
