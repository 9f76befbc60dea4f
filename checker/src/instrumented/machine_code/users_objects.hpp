// Which of the loaded objects are the user's, and what their memory may hold.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::instrumented {

// The C and C++ runtimes and the checker's own libraries are trusted to keep their state to
// themselves. Everything else is the user's.
std::vector<platform::loaded_object> users_objects(std::span<const platform::loaded_object> all);

// Whether the address lies in the writable data of a trusted library.
bool in_runtime_library(const void* address);

// Whether it lies in read-only memory of the program or of a library of the user's.
bool is_constant(std::uintptr_t address);
// For when libraries have been loaded or unloaded.
void forget_constants();

}  // namespace fencepost::detail::instrumented
