// Chooses and words the steps of a trace, the same way for every format.
#pragma once

#include <string>
#include <vector>

#include <fencepost/report.hpp>

namespace fencepost::detail {

// The strings hold the user's text as it is: each format escapes them.
struct shown_step {
  trace_step step{};
  int number = 0;        // from 1, counting steps that were left out for length
  std::string action{};  // "load ready: true (acquire)"
  int source = 0;        // the number of the write that it read, or 0 for an initial value
  bool source_shown = false;
  std::string where{};  // file and line, and the site's name if it has one
  // A write and the earlier read of its thread that it overtook name each other by number, and both
  // are always shown.
  int overtakes = 0;
  std::vector<int> passed_by{};
};

struct trace_view {
  std::vector<shown_step> steps{};
  std::vector<int> threads{};
  std::vector<int> locations{};  // those that the shown steps use
};

trace_view view_of(const failure& failed, const report_options& options);

// Whether it reads, and the trace has the write that it saw or else it saw the initial value.
bool has_known_source(const trace_step& step);
std::string thread_title(int thread);  // "main", "thread 1"
// "data-race: ...", perhaps of several lines.
std::string headline(const failure& failed, const report_options& options);

}  // namespace fencepost::detail
