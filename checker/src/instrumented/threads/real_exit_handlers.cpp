#include "instrumented/threads/real_exit_handlers.hpp"

#include <sys/single_threaded.h>

#include "platform/c_library.hpp"

namespace fencepost::detail::instrumented {
namespace {

std::vector<real_exit_handler>& registered_exit_handlers() {
  static constinit std::vector<real_exit_handler>* registered = nullptr;
  if (registered == nullptr) registered = new std::vector<real_exit_handler>();
  return *registered;
}

}  // namespace

int add_real_exit_handler(void (*run)(void*), void* object, void* library) {
  if (__libc_single_threaded != 0) {
    registered_exit_handlers().push_back(
        {{run, object}, reinterpret_cast<std::uintptr_t>(__builtin_return_address(0))});
  }
  return platform::next_definition<decltype(add_real_exit_handler)>("__cxa_atexit")(run, object,
                                                                                    library);
}

const std::vector<real_exit_handler>& real_exit_handlers() { return registered_exit_handlers(); }

}  // namespace fencepost::detail::instrumented
