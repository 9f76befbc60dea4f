// Simulated time, for the calls that have a deadline.
#pragma once

#include <cstdint>
#include <ctime>

namespace fencepost::detail::instrumented {

std::int64_t read_clock();  // in nanoseconds

// This and time_out_at() count as reads of the caller's memory.
bool is_valid(const timespec* time);
void pass_for(const timespec& span);
void pass_until(const timespec& deadline);

// For a call that would have to wait: ETIMEDOUT once the deadline has passed, or EINVAL. Taking a
// lock after a while is the same as trying it later, which the search does anyway.
int time_out_at(const timespec* deadline);

template <class Object, auto Timed>
int on_any_clock(Object* object, clockid_t /*clock*/, const timespec* deadline) {
  return Timed(object, deadline);
}

}  // namespace fencepost::detail::instrumented
