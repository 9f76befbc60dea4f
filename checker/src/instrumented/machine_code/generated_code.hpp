// Keeps code that lies in no loaded file, such as a JIT's, from giving a blind pass.
//
// The scan cannot know where such code begins and ends. So for the length of a search its memory is
// not executable, and a model that reaches it is incomplete.
#pragma once

#include <csignal>
#include <cstdint>
#include <vector>

#include <fencepost/result.hpp>

#include "platform/executable_memory.hpp"

namespace fencepost::detail::instrumented {

class generated_code_guard {
 public:
  generated_code_guard();
  generated_code_guard(const generated_code_guard&) = delete;
  generated_code_guard& operator=(const generated_code_guard&) = delete;
  ~generated_code_guard();

  // Takes back a pass if code became executable during the search, which nothing then watched.
  void judge(result& found) const;

 private:
  static void on_fault(int number, siginfo_t* info, void* context);
  std::vector<platform::executable_mapping> find_unscanned() const;

  std::vector<platform::address_range> loaded_code_;  // whole pages
  std::vector<platform::executable_mapping> guarded_;
  struct sigaction replaced_ {};
};

}  // namespace fencepost::detail::instrumented
