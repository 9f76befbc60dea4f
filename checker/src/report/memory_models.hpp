// The memory models that the searches of one run were made under, which each model may choose.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <fencepost/result.hpp>

namespace fencepost::detail {

class memory_models_used {
 public:
  void add(const std::string& model, const result& found);

  bool contains(memory_model wanted) const { return models_.contains(wanted); }
  // "Memory model: rc11-lb.", or empty if no result has one.
  std::string sentence() const;

 private:
  std::map<memory_model, std::vector<std::string>> models_;
};

}  // namespace fencepost::detail
