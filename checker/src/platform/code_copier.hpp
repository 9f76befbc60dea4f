// Copies machine code, with a stop before chosen instructions. See machine_state.hpp.
//
// A copy runs on the same stack and registers as the original. It goes on through branches, and
// jumps back to the original for each call, return and indirect jump. So no return address ever
// points into it, and a loop that makes no call runs in it without another signal.
#pragma once

#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "platform/address_range.hpp"
#include "platform/code_map.hpp"
#include "platform/instructions.hpp"

namespace fencepost::detail::platform {

class code_copier {
 public:
  // The tag that a stop before the instruction is to have, or null for no stop.
  using tagger = std::function<const void*(const instruction& copied)>;

  code_copier(const code_map& code, tagger tag_of) : code_(code), tag_of_(std::move(tag_of)) {}

  // Where to go in order to run the code at this address. Copies last as long as the process.
  // Throws std::runtime_error if there is no room for one near the code. One thread at a time.
  std::uintptr_t copy_of(std::uintptr_t address);

 private:
  class writer;

  const code_map& code_;
  tagger tag_of_;
  std::unordered_map<std::uintptr_t, std::uintptr_t> copies_;
};

// The memory that holds all copies so far.
std::vector<address_range> memory_of_copies();

}  // namespace fencepost::detail::platform
