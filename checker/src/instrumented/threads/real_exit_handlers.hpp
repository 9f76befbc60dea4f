// The exit handlers that were registered outside any model, such as the destructors of globals.
#pragma once

#include <cstdint>
#include <vector>

#include "instrumented/threads/thread_state.hpp"

namespace fencepost::detail::instrumented {

struct real_exit_handler {
  destructor handler;
  std::uintptr_t caller;
};

// __cxa_atexit outside a model.
int add_real_exit_handler(void (*run)(void*), void* object, void* library);

// Those from before the process's second thread, in the order of their registration.
const std::vector<real_exit_handler>& real_exit_handlers();

}  // namespace fencepost::detail::instrumented
