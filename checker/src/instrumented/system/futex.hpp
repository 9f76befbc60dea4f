// The futex system call.
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>

namespace fencepost::detail::instrumented {

// Nothing for an operation that is not modelled.
std::optional<long> futex_call(std::uint32_t* word, int operation, std::uint32_t value,
                               const timespec* timeout);

}  // namespace fencepost::detail::instrumented
