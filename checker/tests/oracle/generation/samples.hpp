// Generated programs, for code that does not include rapidcheck.
#pragma once

#include <vector>

#include "program.hpp"

namespace fencepost::oracle {

// The same in every run.
std::vector<program> sample_programs(int count);

}  // namespace fencepost::oracle
