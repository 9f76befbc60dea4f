// Tells the object files that the wrappers compiled from those that they did not.
#pragma once

#include <string>

namespace fencepost::wrapper {

// Throws std::runtime_error if a compiler made the file without our flags. Libraries, assembly, the
// compiler's own start files and what cannot be read are left to the linker.
void require_our_flags(const std::string& path);

}  // namespace fencepost::wrapper
