// What a user has declared about code outside the C++ memory model.
//
// Assumptions decide which operations the code becomes, so a search holds them among its facts.
// That is how tokens and shards come to carry them.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fencepost/options.hpp>

namespace fencepost::detail {

struct assumptions {
  static assumptions of(const model_options& options);
  static assumptions among(const std::set<std::string>& facts);

  std::set<std::string> as_facts() const;
  // For result::assumptions.
  std::set<std::string> as_words() const;

  bool x86 = false;
  std::vector<std::string> tolerated_functions{};
};

inline constexpr const char* what_a_function_name_is =
    "a qualified name without parameters or template arguments, such as queue::pop";
bool is_function_name(std::string_view text);

}  // namespace fencepost::detail
