// What an engine keeps of a step in a run that is being described. See names/journal.hpp.
#pragma once

#include <cstdint>

namespace fencepost::detail {

struct step_note {
  int calls = -1;                   // an index into the journal, or -1
  std::uint32_t time = UINT32_MAX;  // of the journal; with no note, the end of the run
};

enum class occasion : std::uint8_t { step, spawn, failure };

}  // namespace fencepost::detail
