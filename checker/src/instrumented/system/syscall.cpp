// syscall(), through which programs make the calls that the C library has no function for.
#include <fmt/core.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "instrumented/imports/effects.hpp"
#include "instrumented/system/call.hpp"
#include "instrumented/system/descriptors.hpp"
#include "instrumented/system/futex.hpp"
#include "instrumented/system/identity.hpp"
#include "instrumented/system/mappings.hpp"
#include "instrumented/system/membarrier.hpp"

namespace fencepost::detail::instrumented {
namespace {

long system_call(long number, long first, long second, long third, long fourth) {
  switch (number) {
    case SYS_futex:
      return futex_call(reinterpret_cast<std::uint32_t*>(first), static_cast<int>(second),
                        static_cast<std::uint32_t>(third),
                        reinterpret_cast<const timespec*>(fourth),
                        static_cast<std::uint32_t>(this_thread().entry().stack_argument(0)));
    case SYS_gettid:
      return own_thread_id();
    case SYS_getcpu:
      return get_processor(reinterpret_cast<unsigned*>(first), reinterpret_cast<unsigned*>(second));
    case SYS_getrandom:
      return get_random_bytes(reinterpret_cast<void*>(first), second, static_cast<unsigned>(third));
    case SYS_membarrier:
      return membarrier_call(static_cast<int>(first), static_cast<unsigned>(second));
    case SYS_read:
      return read_call(static_cast<int>(first), reinterpret_cast<void*>(second), third);
    case SYS_write:
      return write_call(static_cast<int>(first), reinterpret_cast<const void*>(second), third);
    case SYS_mmap:
      return reinterpret_cast<long>(map_call(reinterpret_cast<void*>(first), second,
                                             static_cast<int>(third), static_cast<int>(fourth)));
    case SYS_munmap:
      return unmap_call(reinterpret_cast<void*>(first), second);
    case SYS_access:
      effects::read_string(reinterpret_cast<const char*>(first));
      return access(reinterpret_cast<const char*>(first), static_cast<int>(second));
    case SYS_sched_yield:
      return 0;
    default:
      const ordinary_heap scope;
      refuse(fmt::format("system call {}", number));
  }
}

}  // namespace

FENCEPOST_REPLACE(syscall, &system_call);

}  // namespace fencepost::detail::instrumented
