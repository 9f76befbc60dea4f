// Keeps a damaged file from overflowing the stack of a parser that recurses.
#pragma once

#include <string_view>

namespace fencepost::shard {

inline constexpr int deepest_nesting = 64;

bool is_nested_too_deeply(std::string_view message_pack);
bool is_text_nested_too_deeply(std::string_view json);

}  // namespace fencepost::shard
