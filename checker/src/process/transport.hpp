// Carries a whole result from a child process to its parent. Both are the same program, so the
// bytes are never stored and need no version.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <fencepost/result.hpp>

namespace fencepost::detail {

std::string pack(const result& found);

// Nothing if the bytes are not one whole result.
std::optional<result> unpack(std::string_view bytes);

}  // namespace fencepost::detail
