// Stops a thread whose loop has come round without changing anything, or lets time pass for it.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace fencepost::detail::instrumented {

// Past any deadline that a test would set, yet many of them still fit the clock.
inline constexpr std::int64_t clock_leap = std::int64_t{30} * 24 * 3600 * 1'000'000'000;

// Call it from a hook, before a read or a call that may fail without changing anything.
// At a stop it is no call, and the arguments have to include the registers.
void watch_for_loop(std::initializer_list<std::uint64_t> arguments, bool is_call = true);

// The same, but it only makes a visit in loop_watch, if it can.
bool note_visit(std::initializer_list<std::uint64_t> arguments, bool is_call = true);
// The call of the latest visit has just locked this mutex.
void note_locked(const void* mutex);

inline void watch_for_loop_on(const void* object) {
  watch_for_loop({reinterpret_cast<std::uintptr_t>(object)});
}

}  // namespace fencepost::detail::instrumented
