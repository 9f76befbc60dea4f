// Which thread is running, and where.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

namespace fencepost::detail::instrumented {

pid_t own_thread_id();
int get_processor(unsigned* processor, unsigned* node);
std::uint64_t next_random_word();
ssize_t get_random_bytes(void* bytes, std::size_t size, unsigned flags);

}  // namespace fencepost::detail::instrumented
