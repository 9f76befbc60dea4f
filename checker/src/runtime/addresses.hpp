// Addresses that are to mean the same to another process, which may load the program elsewhere.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fencepost::detail {

// A value that points into the program is written as an offset, and any other as it is.
void put_address(std::string& bytes, std::uint64_t value);
// Quicker, for a value that only this process or a fork of it will read.
void put_local_address(std::string& bytes, std::uint64_t value);
// Throws malformed_bytes.
std::uint64_t take_address(std::string_view& bytes);

}  // namespace fencepost::detail
