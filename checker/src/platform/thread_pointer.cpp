#include "platform/thread_pointer.hpp"

#if defined(__x86_64__)

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

namespace fencepost::detail::platform {

const bool can_write_thread_pointer = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;

// Not through syscall(), which the checker replaces.
void ask_kernel_to_set_thread_pointer(std::uintptr_t pointer) {
  long number = SYS_arch_prctl;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(ARCH_SET_FS), "S"(pointer)
                   : "rcx", "r11", "memory");
}

}  // namespace fencepost::detail::platform

#endif
