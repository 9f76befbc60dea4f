// The options by which a user declares what code outside the C++ memory model means.
#pragma once

#include <string>
#include <vector>

#include <fencepost/model.hpp>

#include "cli/command.hpp"

namespace fencepost::cli {

class declared_assumptions {
 public:
  parameter x86_parameter();
  parameter tolerate_parameter();

  // The models, each with these added to its own.
  std::vector<model> added_to(std::vector<model> models) const;
  // As they were given, for a command that a message suggests. Each follows a space.
  std::string as_options() const;

 private:
  bool x86_ = false;
  std::vector<std::string> functions_;
};

}  // namespace fencepost::cli
