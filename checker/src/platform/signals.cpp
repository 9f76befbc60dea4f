#include "platform/signals.hpp"

#include <execinfo.h>
#include <ucontext.h>

namespace fencepost::detail::platform {

std::uintptr_t interrupted_at(const void* context) {
  [[maybe_unused]] const auto& registers = static_cast<const ucontext_t*>(context)->uc_mcontext;
#if defined(__x86_64__)
  return registers.gregs[REG_RIP];
#elif defined(__aarch64__)
  return registers.pc;
#else
  return 0;
#endif
}

std::span<void*> unwind_stack(std::span<void*> room) {
  return room.first(backtrace(room.data(), static_cast<int>(room.size())));
}

}  // namespace fencepost::detail::platform
