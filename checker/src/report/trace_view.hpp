// Chooses and words the steps of a trace, the same way for every format.
#pragma once

#include <string>
#include <vector>

#include <fencepost/report.hpp>

#include "runtime/thread_title.hpp"

namespace fencepost::detail {

// The strings hold the user's text as it is: each format escapes them.
struct shown_step {
  trace_step step{};
  int number = 0;        // from 1, with no gaps
  std::string action{};  // "load ready: true (acquire)"
  int source = 0;        // the number of the write that it read, or 0 if that is not shown
  // For a read, that write in words: "#3", "initial", "set-up" or "earlier".
  std::string saw{};
  // File and line, the site's name or the function's, and the calls that led there. Without places
  // it has only the names.
  std::string where{};
  // What is left out just before it, if that is worth a line: "12 steps of set-up".
  std::string folded{};
  // A write and the earlier read of its thread that it overtook name each other by number, and both
  // are always shown.
  int overtakes = 0;
  std::vector<int> passed_by{};
};

struct trace_view {
  std::vector<shown_step> steps{};
  std::vector<int> threads{};
  std::vector<int> locations{};  // those that the shown steps use
  std::string folded_at_end{};
  // One sentence that begins in lower case, and mentions steps as "#3". It may be empty.
  std::string why{};
  bool is_abridged = false;  // report_options::every_step would show more
};

trace_view view_of(const failure& failed, const report_options& options);

// "data-race: ..." or "check failed: ...", perhaps of several lines.
std::string headline(const failure& failed, const report_options& options);

}  // namespace fencepost::detail
