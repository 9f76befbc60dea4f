// What the replaced allocation functions ask of a model's heap.
#pragma once

#include <cstddef>
#include <cstdint>

#include "platform/address_range.hpp"

namespace fencepost::detail::model_memory {

// From the arena that this thread has entered. `caller` is the code address to blame for a leak.
void* allocate(std::size_t size, std::size_t alignment, std::uintptr_t caller) noexcept;
void* allocate_zeroed(std::size_t size, std::uintptr_t caller) noexcept;
// Inside a model, a double free fails the execution.
void release(void* memory, std::uintptr_t caller) noexcept;
// The block that holds the address, or an empty range.
platform::address_range block_around(const void* address) noexcept;

// Anonymous mappings are blocks too, but can be given back in parts. Sizes are of whole pages.
void* allocate_pages(std::size_t size, std::uintptr_t caller) noexcept;
bool is_mapping(const void* start, std::size_t size) noexcept;
void release_pages(const void* start, std::size_t size) noexcept;

// Set where a model's writes to older blocks are undone after each execution. Freeing such a block
// must then do nothing, since the pointer to it comes back.
extern constinit bool keeps_outside_blocks;

// Must run before any thread enters an arena.
void find_c_library();

}  // namespace fencepost::detail::model_memory
