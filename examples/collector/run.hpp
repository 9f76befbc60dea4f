// Starts the threads, and decides when to collect.
#pragma once

#include <functional>

#include "runtime.hpp"

namespace collector {

// Collects at least once, and again until `finished` says so. Throws std::system_error if a thread
// cannot start or the recording cannot be written.
void run(runtime& shared, const std::function<bool()>& finished);

}  // namespace collector
