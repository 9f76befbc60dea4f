// Reads the results in shards of format 1, which Fencepost 0.1.0 wrote.
#pragma once

#include <string>
#include <string_view>

namespace fencepost::shard {

// The same result as format 2 packs it. Throws std::runtime_error unless the bytes are one result.
std::string migrate_format_1(std::string_view bytes);

}  // namespace fencepost::shard
