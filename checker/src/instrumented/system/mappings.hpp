// Anonymous mappings.
#pragma once

#include <cstddef>

namespace fencepost::detail::instrumented {

// For syscall().
void* map_call(void* wanted, std::size_t size, int protection, int flags);
int unmap_call(void* start, std::size_t size);

// Between runs: makes all that a model protected readable and writable again.
void undo_protections();

}  // namespace fencepost::detail::instrumented
