// A clock that is right to a few milliseconds, and cheap enough to read for every run.
#pragma once

#include <chrono>
#include <ctime>

namespace fencepost::detail::platform {

inline std::chrono::nanoseconds coarse_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace fencepost::detail::platform
