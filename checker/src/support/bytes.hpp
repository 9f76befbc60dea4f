// Numbers and strings as bytes: a number is unsigned LEB128, a string its length and its bytes.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace fencepost::detail {

inline void put_number(std::string& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

inline void put_string(std::string& bytes, std::string_view text) {
  put_number(bytes, text.size());
  bytes += text;
}

struct malformed_bytes : std::runtime_error {
  malformed_bytes() : std::runtime_error("malformed bytes") {}
};

// These consume the front of `bytes`, and throw malformed_bytes if it ends too soon.
inline std::uint64_t take_number(std::string_view& bytes) {
  std::uint64_t number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  throw malformed_bytes();
}

// It also throws for a number above the limit.
template <class Number>
Number take_number_up_to(std::string_view& bytes, Number limit) {
  const std::uint64_t number = take_number(bytes);
  if (number > static_cast<std::uint64_t>(limit)) throw malformed_bytes();
  return static_cast<Number>(number);
}

inline std::string_view take_string(std::string_view& bytes) {
  const std::uint64_t size = take_number(bytes);
  if (size > bytes.size()) throw malformed_bytes();
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

}  // namespace fencepost::detail
