// Stops a thread whose loop has come round without changing anything, or lets time pass for it.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace fencepost::detail::instrumented {

// Past any deadline that a test would set, yet many of them still fit the clock.
inline constexpr std::int64_t clock_leap = std::int64_t{30} * 24 * 3600 * 1'000'000'000;

// Call it from a hook, before a read or a call that may fail without changing anything.
void watch_for_loop(std::initializer_list<std::uint64_t> arguments);

inline void watch_for_loop_on(const void* object) {
  watch_for_loop({reinterpret_cast<std::uintptr_t>(object)});
}

}  // namespace fencepost::detail::instrumented
