#pragma once

#include <string>

namespace fencepost::detail {

// What every report calls a thread.
inline std::string thread_title(int thread) {
  return thread == 0 ? "main" : "thread " + std::to_string(thread);
}

}  // namespace fencepost::detail
