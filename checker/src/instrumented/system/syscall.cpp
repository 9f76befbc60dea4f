// syscall(), through which programs make the calls that the C library has no function for.
#include <fmt/format.h>
#include <sys/syscall.h>

#include "instrumented/system/call.hpp"
#include "instrumented/system/futex.hpp"

namespace fencepost::detail::instrumented {
namespace {

std::optional<long> modelled_call(long number, long first, long second, long third, long fourth) {
  constexpr long first_thread_id = 1000;
  switch (number) {
    case SYS_gettid:
      return first_thread_id + this_execution().current_thread();
    case SYS_futex:
      return futex_call(reinterpret_cast<std::uint32_t*>(first), static_cast<int>(second),
                        static_cast<std::uint32_t>(third),
                        reinterpret_cast<const timespec*>(fourth));
    default:
      return std::nullopt;
  }
}

long system_call(long number, long first, long second, long third, long fourth) {
  if (const std::optional<long> returned = modelled_call(number, first, second, third, fourth)) {
    return *returned;
  }
  const ordinary_heap scope;
  this_execution().fail(failure_kind::misuse, fmt::format("system call {} is not modelled", number),
                        caller());
}

}  // namespace

FENCEPOST_REPLACE(syscall, &system_call);

}  // namespace fencepost::detail::instrumented
