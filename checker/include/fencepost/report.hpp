// Results and counterexamples as text. Nothing here prints.
#pragma once

#include <string>

#include <fencepost/result.hpp>

namespace fencepost {

struct report_options {
  // Without places there is no file, line, address or replay token, so the report changes only
  // when the model's behaviour does.
  bool places = true;
  // Otherwise a trace has only the steps that bear on its failure.
  bool every_step = false;
  std::string program = "fencepost";  // how the replay command begins
};

// The verdict, outcomes, warnings and any counterexample.
std::string to_text(const result& found, const report_options& options = {});

// What failed and where, a column for each thread, a sentence on why, and the replay command.
std::string to_text(const failure& failed, const report_options& options = {});

// The execution as a graph of program order and reads-from, for Graphviz and for Mermaid.
std::string to_dot(const failure& failed, const report_options& options = {});
std::string to_mermaid(const failure& failed, const report_options& options = {});

}  // namespace fencepost
