// Keeps code without hooks from giving a blind pass.
//
// For the length of a search, each instruction that the scan finds is a breakpoint. When a model
// reaches one, its accesses are checked like plain ones. If none ever meets another thread's, it
// does not matter whether they were atomic, and the verdict stands; otherwise it is incomplete.
#pragma once

namespace fencepost::detail::instrumented {

class unseen_code_traps {
 public:
  // Throws std::runtime_error if the program's code cannot be scanned or changed.
  unseen_code_traps();
  unseen_code_traps(const unseen_code_traps&) = delete;
  unseen_code_traps& operator=(const unseen_code_traps&) = delete;
  ~unseen_code_traps();

  // An instruction that faults on a guessed value never finishes the step for which its breakpoint
  // was lifted.
  static void restore_after_fault();
};

}  // namespace fencepost::detail::instrumented
