#pragma once

#include <string>
#include <vector>

#include "ledger/record.hpp"

namespace fencepost::ledger {

// What a reviewer should know of the step from one ledger to another, as Markdown.
std::string describe_changes(const record& before, const record& after);

struct memory_model_change {
  std::string before{};
  std::string after{};
  std::vector<std::string> models{};
};

// Of the models that the rc11 engine searched for both ledgers, those that it searched differently.
std::vector<memory_model_change> memory_model_changes(const record& before, const record& after);

}  // namespace fencepost::ledger
