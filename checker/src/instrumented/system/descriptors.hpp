// Pipes, eventfds and the standard streams.
#pragma once

#include <sys/types.h>

#include <cstddef>

namespace fencepost::detail::instrumented {

// For syscall().
ssize_t read_call(int descriptor, void* buffer, std::size_t size);
ssize_t write_call(int descriptor, const void* buffer, std::size_t size);

}  // namespace fencepost::detail::instrumented
