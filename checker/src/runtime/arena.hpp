// What the replaced allocation functions ask of a model's heap.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fencepost::detail::model_memory {

// From the arena that this thread has entered. `caller` is the code address to blame for a leak.
void* allocate(std::size_t size, std::size_t alignment, std::uintptr_t caller) noexcept;
// Inside a model, a double free fails the execution.
void release(void* memory, std::uintptr_t caller) noexcept;
std::size_t size_of(const void* memory) noexcept;

// Set where a model's writes to older blocks are undone after each execution. Freeing such a block
// must then do nothing, since the pointer to it comes back.
extern constinit bool keeps_outside_blocks;

// Must run before any thread enters an arena.
void find_c_library();

}  // namespace fencepost::detail::model_memory
