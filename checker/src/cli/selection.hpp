#pragma once

#include <string>
#include <vector>

#include <fencepost/model.hpp>

namespace fencepost::cli {

// The models that match any filter, or all if there is none, sorted by name. Throws usage_error if
// a filter matches nothing, if the program has no model, or if two of its models share a name.
std::vector<model> select_models(const std::vector<std::string>& filters);

bool is_selected(const std::string& name, const std::vector<std::string>& filters);

}  // namespace fencepost::cli
