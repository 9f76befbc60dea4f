// Maps and protects memory by the page. A call that fails sets errno.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fencepost::detail::platform {

std::size_t page_size();

// Zeroed memory at exactly this address, which costs nothing until it is used. It fails if anything
// is mapped there already.
bool map_at(std::uintptr_t start, std::size_t size);

// Zeroed memory that children forked later share with this process, or null.
void* map_shared(std::size_t size);

void unmap(void* start, std::size_t size);
// The pages read as zeros again.
void discard(void* start, std::size_t size);

// The page stays executable either way.
bool set_code_writable(std::uintptr_t page, bool writable);

}  // namespace fencepost::detail::platform
