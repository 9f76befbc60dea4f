// The choices that a settled core's steps were never offered, because the graph that proposed it
// had other steps, values or synchronisation. Once frozen they would never get them.
#pragma once

#include <cstdint>
#include <vector>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// For a graph's own steps, before one is moved: sets each read's `had_acquired_from`.
void note_synchronisation(core& unmoved);

// Adds the cores that differ from this one in one such choice.
void propose_variations(const core& settled, std::uint32_t spurious_limit,
                        std::vector<core>& proposed);

}  // namespace fencepost::detail::exact
