// The program and its shared libraries, as they lie in memory.
#pragma once

#include <link.h>

#include <cstdint>
#include <functional>

namespace fencepost::detail::instrumented {

// The C and C++ runtimes and the checker's own libraries are trusted to keep their state to
// themselves. Everything else is the user's.
void for_each_users_object(const std::function<void(const dl_phdr_info&)>& visit);

// Whether the address lies in the writable data of a trusted library.
bool in_runtime_library(const void* address);

// Whether the code is the checker's own, which is linked as one section.
bool in_checker(std::uintptr_t code);

// Whether it lies in read-only memory of the program or of a library of the user's.
bool is_constant(std::uintptr_t address);

}  // namespace fencepost::detail::instrumented
