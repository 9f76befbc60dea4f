// Reading an option's value.
#pragma once

#include <charconv>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "cli/command.hpp"

namespace fencepost::cli {

template <class Number>
bool parse_whole(const std::string& value, Number& parsed) {
  const char* const end = value.data() + value.size();
  const auto [stop, error] = std::from_chars(value.data(), end, parsed);
  return error == std::errc{} && stop == end;
}

[[noreturn]] inline void refuse(std::string_view name, std::string_view wanted,
                                std::string_view value) {
  throw usage_error(fmt::format("{} takes {}, not '{}'", name, wanted, value));
}

}  // namespace fencepost::cli
