// The check that follows every cycle.
#pragma once

#include <cstdint>

#include "runtime.hpp"

namespace collector {

// In a pause after relocation: walks everything that the roots reach, weak ones too, and returns
// how many objects that is. Each pointer must have the colour of the last marking or be Remapped,
// and must lead to an undamaged object, the one that its field names.
std::uint64_t verify_heap(runtime& shared, std::uint64_t marked_colour);

}  // namespace collector
