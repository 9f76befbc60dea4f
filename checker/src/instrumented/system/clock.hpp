// Simulated time, for the calls that have a deadline.
#pragma once

#include <cerrno>
#include <ctime>

namespace fencepost::detail::instrumented {

void pass_for(const timespec& span);
void pass_until(const timespec& deadline);

// The timed form of a call that only tries. Taking a lock after a while is the same as trying it
// later, which the search does anyway.
template <auto Try>
int try_until(void* object, const timespec* deadline) {
  if (Try(object) == 0) return 0;
  pass_until(*deadline);
  return ETIMEDOUT;
}

template <auto Timed>
int on_any_clock(void* object, clockid_t /*clock*/, const timespec* deadline) {
  return Timed(object, deadline);
}

}  // namespace fencepost::detail::instrumented
