// A litmus test's answer in herd7's words.
#pragma once

#include <string>
#include <vector>

#include "litmus/answer.hpp"
#include "litmus/syntax/test.hpp"

namespace fencepost::litmus {

// Each is like "0:r0=1; [x]=2;".
std::vector<std::string> state_lines(const test& asked, const answer& found);

// What a reader must know before relying on the answer, one sentence each.
std::vector<std::string> caveats(const answer& found);

// From the Test line to the blank line that ends it.
std::string text_report(const test& asked, const answer& found);

}  // namespace fencepost::litmus
