// Carries a whole result from a child process to its parent, or from a shard to its merge.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <fencepost/result.hpp>

namespace fencepost::detail {

// MessagePack, laid out as process/columns.hpp says. Shard files store these bytes.
std::string pack(const result& found);

// Nothing if the bytes are not one whole result.
std::optional<result> unpack(std::string_view bytes);

// The same, with an exception that says what is wrong.
result unpack_or_throw(std::string_view bytes);

}  // namespace fencepost::detail
