// One whole inspection: the entry point for the program, and for a fuzzer.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "globals.hpp"
#include "marks.hpp"
#include "table.hpp"

namespace fencepost::inspect {

struct questions {
  std::vector<std::uint64_t> pointers{};
  std::vector<mark_query> marks{};
  std::string bitmap{};  // which `marks` asks; it may be left out if there is only one to choose
  std::optional<std::uint64_t> set_mark{};  // an address to mark, once all else has been answered
};

struct findings {
  std::vector<global_value> globals{};
  std::vector<bitmap_entry> bitmaps{};
  std::vector<pointer_answer> pointers{};
  std::string bitmap{};
  std::vector<mark_answer> marks{};
  std::optional<mark_change> change{};

  // Whether everything could be read.
  bool is_complete() const;
};

// Whatever the memory holds, this returns or throws inspect_error.
findings examine(memory_source& memory, std::uint64_t anchor_address, const questions& asked);

}  // namespace fencepost::inspect
