#pragma once

#include <string>

#include "ledger/record.hpp"

namespace fencepost::ledger {

// What a reviewer should know of the step from one ledger to another, as Markdown.
std::string describe_changes(const record& before, const record& after);

}  // namespace fencepost::ledger
