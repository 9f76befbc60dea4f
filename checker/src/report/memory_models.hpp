// The memory models and the assumptions that the searches of one run were made under. Each model
// may choose its own.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <fencepost/result.hpp>

namespace fencepost::detail {

// "Assumed: --assume-x86."
std::string assumed_sentence(const std::set<std::string>& assumptions);

class memory_models_used {
 public:
  void add(const std::string& model, const result& found);

  bool contains(memory_model wanted) const { return models_.contains(wanted); }
  // "Memory model: rc11-lb." and then what was assumed, or empty if no result has a memory model.
  std::string sentence() const;

 private:
  std::string memory_model_sentence() const;

  std::map<memory_model, std::vector<std::string>> models_;
  std::map<std::set<std::string>, std::vector<std::string>> assumed_;
};

}  // namespace fencepost::detail
