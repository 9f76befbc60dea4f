// What each kind of finding means, for a reader who has only the alert.
#pragma once

#include <string_view>

namespace fencepost::detail {

struct rule {
  std::string_view id;
  std::string_view summary;
  std::string_view advice;
};

// For a finding's `rule`.
rule rule_named(std::string_view id);

}  // namespace fencepost::detail
