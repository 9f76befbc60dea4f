// The two things that can be inspected: a process and a core file.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "reader/memory.hpp"

namespace fencepost::inspect {

struct target {
  std::unique_ptr<memory_source> memory;
  std::uint64_t anchor_address;
};

struct process_options {
  std::chrono::duration<double> patience{2};  // for a moment between flips
  bool pause = false;                         // stop its threads while `memory` exists
  bool will_write = false;                    // without `pause`, it must be stopped already
};

// Both throw inspect_error, with a message that leaves the target's name to the caller.
target open_process(pid_t pid, const process_options& options);
target open_core(const std::string& path, const std::string& executable);

}  // namespace fencepost::inspect
