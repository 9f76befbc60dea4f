// How the collector reports a damaged heap.
#pragma once

#include <cstdint>

namespace collector {

// Reports and ends the process, because other threads may be waiting for the caller.
[[noreturn]] void heap_check_failed(const char* fault, std::uint64_t offset);

inline void check(bool holds, const char* fault, std::uint64_t offset) {
  if (!holds) heap_check_failed(fault, offset);
}

}  // namespace collector
