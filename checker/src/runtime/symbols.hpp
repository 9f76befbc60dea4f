// Names code addresses, from the program's debug information.
#pragma once

#include <string>

#include <fencepost/checked/operation.hpp>
#include <fencepost/trace.hpp>

namespace fencepost::detail {

// For a code address, the innermost inlined frame outside the standard library and the seam.
source_place describe(place where);

// The same for the running thread, looking up its whole stack. Slow.
source_place describe_caller();

std::string demangle(const char* symbol);

}  // namespace fencepost::detail
