#include "report/memory_models.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/text.hpp"

namespace fencepost::detail {

std::string assumed_sentence(const std::set<std::string>& assumptions) {
  return printable(fmt::format("Assumed: --{}.", fmt::join(assumptions, " --")));
}

void memory_models_used::add(const std::string& model, const result& found) {
  if (!found.memory_model) return;
  models_[*found.memory_model].push_back(printable(model));
  assumed_[found.assumptions].push_back(printable(model));
}

std::string memory_models_used::sentence() const {
  std::string text = memory_model_sentence();
  for (const auto& [assumptions, models] : assumed_) {
    if (assumptions.empty()) continue;
    text += ' ' + assumed_sentence(assumptions);
    if (assumed_.size() == 1) continue;
    text.insert(text.size() - 1, fmt::format(", for {}", fmt::join(models, ", ")));
  }
  return text;
}

std::string memory_models_used::memory_model_sentence() const {
  if (models_.empty()) return "";
  if (models_.size() == 1) {
    return fmt::format("Memory model: {}.", to_string(models_.begin()->first));
  }
  // These are the ones whose pass says less.
  return fmt::format("Memory model: rc11-lb, but rc11 for {}.",
                     fmt::join(models_.at(memory_model::rc11), ", "));
}

}  // namespace fencepost::detail
