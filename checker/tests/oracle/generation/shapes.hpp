// Draws random programs. The generator adds shrinking.
#pragma once

#include <cstdint>

#include "program.hpp"

namespace fencepost::oracle {

// The same seed gives the same program with any standard library.
program draw_program(std::uint64_t seed);

}  // namespace fencepost::oracle
