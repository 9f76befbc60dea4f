#include "report/memory_models.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/text.hpp"

namespace fencepost::detail {

void memory_models_used::add(const std::string& model, const result& found) {
  if (found.memory_model) models_[*found.memory_model].push_back(printable(model));
}

std::string memory_models_used::sentence() const {
  if (models_.empty()) return "";
  if (models_.size() == 1) {
    return fmt::format("Memory model: {}.", to_string(models_.begin()->first));
  }
  // These are the ones whose pass says less.
  return fmt::format("Memory model: rc11-lb, but rc11 for {}.",
                     fmt::join(models_.at(memory_model::rc11), ", "));
}

}  // namespace fencepost::detail
