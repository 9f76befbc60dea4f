// A function's instructions, with what each does to the callee-saved registers and to its frame.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "platform/code_map.hpp"

namespace fencepost::detail::platform {

struct function_flow {
  // Bytes of the frame, by their offset from the frame pointer, which is negative.
  struct slot {
    std::int64_t offset;
    std::int64_t size;
  };

  struct step {
    std::uintptr_t end = 0;  // of the instruction
    std::vector<std::size_t> successors{};
    std::uint16_t reads = 0;       // a bit for each register
    std::uint16_t overwrites = 0;  // wholly, and always
    std::vector<slot> reads_slots{};
    std::optional<slot> overwrites_slot{};
    bool is_call = false;
    bool leaves = false;  // for code that is not known, which may read anything
  };

  // Nothing unless the function keeps a frame pointer in the usual way.
  static std::optional<function_flow> of(const code_map& code, address_range function);

  std::vector<step> steps;
  std::array<std::int64_t, 16> saved_at{};  // the offset of each register that it saves, or zero
  std::int64_t top_of_locals = 0;
  std::int64_t bottom_of_locals = 0;  // below lie the arguments that it pushes
  // The bytes from here up may be reached through a pointer.
  std::int64_t lowest_exposed = 0;
};

}  // namespace fencepost::detail::platform
