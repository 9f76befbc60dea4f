// Included first in every file that ci/mutate compiles. FENCEPOST_FAULT turns one fault on.
#pragma once

#include <cstdlib>

namespace mutation {

inline const unsigned long chosen = std::strtoul(std::getenv("FENCEPOST_FAULT"), nullptr, 10);

constexpr bool is_on(unsigned long fault) {
  return !__builtin_is_constant_evaluated() && chosen == fault;
}

}  // namespace mutation
