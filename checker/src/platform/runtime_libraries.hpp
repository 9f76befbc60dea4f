// Tells the C and C++ runtimes, and the checker's own code and libraries, from the rest of a
// program.
#pragma once

#include <cstdint>
#include <span>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

// `all` is every loaded object. A library that the checker needs only indirectly, such as zlib,
// counts as the runtime's unless the rest of the program needs it too.
bool is_runtime_library(const loaded_object& object, std::span<const loaded_object> all);

// The checker's own code, which an instrumented program links as one section.
address_range checker_code();

}  // namespace fencepost::detail::platform
