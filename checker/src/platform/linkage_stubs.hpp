// Calls through the procedure linkage table. In a shared library, clang reaches the hooks that way
// even with -fno-plt.
#pragma once

#include <cstdint>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

// Where the stub at `target` leads, if it is one of the object's and the loader has bound it.
// Otherwise some address within the object, or `target` itself.
std::uintptr_t past_linkage_stub(const loaded_object& object, std::uintptr_t target);

}  // namespace fencepost::detail::platform
