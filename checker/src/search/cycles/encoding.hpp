// A core as bytes, for a queue or a replay token.
//
// They are LEB128 numbers: how many steps there are; for each its thread, operation and kind, and
// what that kind needs of source, variant, rank, value and children; and then the dependencies.
// Only a read that runs before its source keeps its value.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "search/cycles/core.hpp"

namespace fencepost::detail::exact {

// For another process that is no fork of this one, a pointer into the program is kept as an offset.
enum class reader_of_core : std::uint8_t { this_process, any_process };

std::string encode(const core& settled, reader_of_core reader);
bool is_core(std::string_view bytes);
// Throws malformed_bytes if they are not.
core decode_core(std::string_view bytes);

}  // namespace fencepost::detail::exact
