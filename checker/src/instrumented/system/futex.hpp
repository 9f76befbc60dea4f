// The futex system call.
#pragma once

#include <cstdint>
#include <ctime>

namespace fencepost::detail::instrumented {

long futex_call(std::uint32_t* word, int operation, std::uint32_t value, const timespec* timeout,
                std::uint32_t bitset);

}  // namespace fencepost::detail::instrumented
