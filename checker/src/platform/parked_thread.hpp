// Makes thread-local storage for a fiber, by starting a real thread that then sleeps for good.
//
// Only the C library can lay out such storage. It stays valid after a fork, though the thread is
// gone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

struct parked_thread {
  std::uintptr_t thread_pointer = 0;
  std::vector<loaded_object> objects;  // each with this thread's thread_locals
};

// The storage lies within `stack`. Throws std::system_error.
parked_thread park_thread(std::span<std::byte> stack);

// Makes the C++ runtime forget the exceptions that the running thread was throwing or handling.
void forget_exceptions();

}  // namespace fencepost::detail::platform
