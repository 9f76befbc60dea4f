// What the checker asks of its own process, beyond POSIX.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

namespace fencepost::detail::platform {

// Opens the running program, even if its file has since been moved or replaced.
inline constexpr const char* own_program_path = "/proc/self/exe";

// Has the system kill this process when its parent ends.
void die_with_parent();

// Ends the process without passing through _exit, which the checker replaces.
[[noreturn]] void exit_at_once(int status);

// Like pipe(), but no program that is executed later inherits the ends.
int open_private_pipe(std::array<int, 2>& ends);

// Nothing if the descriptor is not a terminal that knows its width.
std::optional<std::size_t> terminal_columns(int descriptor);

}  // namespace fencepost::detail::platform
