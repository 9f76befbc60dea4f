// The end of a litmus file: which variables to show, which executions to keep, and the condition.
#pragma once

#include "litmus/syntax/reader.hpp"

namespace fencepost::litmus {

// Reads to the end of the file. The test must have all its threads by now.
void parse_question(reader& in);

}  // namespace fencepost::litmus
