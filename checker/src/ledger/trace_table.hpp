// A counterexample as Markdown: a table of its steps, and a graph.
#pragma once

#include <string>

#include <fencepost/result.hpp>

namespace fencepost::ledger {

std::string counterexample_text(failure failed, const std::string& model);

}  // namespace fencepost::ledger
