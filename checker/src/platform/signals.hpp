// Tells a signal handler where the signal struck.
#pragma once

#include <cstdint>
#include <span>

namespace fencepost::detail::platform {

// `context` is the handler's third argument. Zero on a processor that is not known here.
std::uintptr_t interrupted_at(const void* context);

// The addresses at which the running thread's frames resume, innermost first, as far as they fit in
// `room`. It sees through a handler's frame to the code that was interrupted.
std::span<void*> unwind_stack(std::span<void*> room);

}  // namespace fencepost::detail::platform
