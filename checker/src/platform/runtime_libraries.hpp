// Tells the C and C++ runtimes, and the checker's own code and libraries, from the rest of a
// program. A library is known by what it defines, never by the name of its file alone.
#pragma once

#include <cstdint>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

enum class library_kind {
  users,        // the program itself, and any library that is none of the others
  c_runtime,    // glibc, libgcc, and what the kernel or Valgrind adds
  cxx_runtime,  // libstdc++, and the libfmt that the checker uses
  checkers,     // the checker's other libraries, and those that only they need
};

// The first call settles the answers, so a library that is loaded later is the user's.
library_kind kind_of(const loaded_object& object);
library_kind owner_of_code(std::uintptr_t address);

// The checker's own code, which an instrumented program links as one section.
address_range checker_code();

bool runs_under_valgrind();

}  // namespace fencepost::detail::platform
