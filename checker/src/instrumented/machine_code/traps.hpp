// Keeps code without hooks from giving a blind pass.
//
// For the length of a search, each instruction that the scan finds is a breakpoint. A thread that
// reaches one goes on in a copy of the code, which stops before each such instruction: stops.hpp
// says what happens there.
#pragma once

#include <cstdint>

#include "instrumented/machine_code/scan.hpp"

namespace fencepost::detail::instrumented {

// These may be nested. One that finds its breakpoints set, as in a forked search, costs nothing.
class unseen_code_traps {
 public:
  // Throws std::runtime_error if the program's code cannot be scanned or changed.
  explicit unseen_code_traps(watching wanted);
  unseen_code_traps(const unseen_code_traps&) = delete;
  unseen_code_traps& operator=(const unseen_code_traps&) = delete;
  ~unseen_code_traps();

 private:
  watching outer_;
};

// Until the next of those is made.
void lift_all_breakpoints();
// If breakpoints are set, puts their handler back in front of whichever has replaced it.
void retake_traps();

// While one of those exists.
const platform::code_map& scanned_code();

// From a hook: has it return into a copy that stops at every access, announced or not.
void stop_at_accesses_after_hook();

}  // namespace fencepost::detail::instrumented
