// Lists of arguments.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost::wrapper {

using words = std::vector<std::string>;
using word_set = std::initializer_list<std::string_view>;

inline bool is_one_of(std::string_view word, word_set set) {
  return std::ranges::find(set, word) != set.end();
}

inline bool starts_with_one_of(std::string_view word, word_set set) {
  return std::ranges::any_of(set, [&](std::string_view each) { return word.starts_with(each); });
}

// Empty parts are left out.
inline words split(std::string_view text, char separator) {
  words parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end != start) parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

inline void append(words& to, const words& added) {
  to.insert(to.end(), added.begin(), added.end());
}

}  // namespace fencepost::wrapper
