// Parts of a result's JSON, which are the same for every command.
#pragma once

#include <optional>

#include <nlohmann/json.hpp>

#include <fencepost/result.hpp>

namespace fencepost::detail {

// Each is null for nothing.
nlohmann::ordered_json failure_json(const std::optional<failure>& failed);
nlohmann::ordered_json memory_model_json(std::optional<memory_model> used);

}  // namespace fencepost::detail
