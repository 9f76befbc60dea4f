// The words through which a loaded object reaches the functions of other objects.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

struct function_import {
  std::string_view name;
  std::string_view version;  // may be empty
  std::uintptr_t slot;       // in the global offset table, or a pointer among the object's data
  std::uintptr_t target;     // where a call leads, even if the loader has not yet bound it
};

std::vector<function_import> function_imports(const loaded_object& object);

// Stores each target in its slot. Throws std::system_error if a slot cannot be made writable.
void rebind(const loaded_object& object, std::span<const function_import> imports);

// Changes whenever a library is loaded or unloaded.
std::uint64_t loader_generation();

}  // namespace fencepost::detail::platform
