// Carries a whole result from a child process to its parent, or from a shard to its merge.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <fencepost/result.hpp>

namespace fencepost::detail {

// Shard files store these bytes. Raise it when a member is added, or an enumeration renumbered.
inline constexpr int packing_version = 1;

std::string pack(const result& found);

// Nothing if the bytes are not one whole result.
std::optional<result> unpack(std::string_view bytes);

}  // namespace fencepost::detail
