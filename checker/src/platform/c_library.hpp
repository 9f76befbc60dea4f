// Reaches the C library's own functions, past those that the checker defines in their place.
#pragma once

#include <malloc.h>

#include <cstddef>

#include "platform/address_range.hpp"

namespace fencepost::detail::platform {

// The definition that ours replaces.
void* next_symbol(const char* name);

template <class Function>
Function* next_definition(const char* name) {
  return reinterpret_cast<Function*>(next_symbol(name));
}

// Looking these up would allocate, so they go by the second names that glibc gives them.
void* system_malloc(std::size_t size) noexcept __asm__("__libc_malloc");
void* system_calloc(std::size_t count, std::size_t size) noexcept __asm__("__libc_calloc");
void* system_realloc(void* memory, std::size_t size) noexcept __asm__("__libc_realloc");
void* system_memalign(std::size_t alignment, std::size_t size) noexcept __asm__("__libc_memalign");
void system_free(void* memory) noexcept __asm__("__libc_free");

inline std::size_t system_block_size(void* memory) noexcept { return malloc_usable_size(memory); }

struct c_library_code {
  address_range library;
  address_range loader;

  bool holds(std::uintptr_t address) const {
    return library.holds(address) || loader.holds(address);
  }
};

c_library_code find_c_library_code();

}  // namespace fencepost::detail::platform
