// Sizes and indices that favour the edges of a bitmap's words.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include <rapidcheck.h>

namespace fencepost::properties {

// From 0 to `last`, whatever rapidcheck's current size.
inline std::size_t pick_up_to(std::size_t last) {
  return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, last + 1));
}

// From 0 to `last`, and half of the time within two of a multiple of `per_word`.
inline std::size_t pick_index(std::size_t last, std::size_t per_word) {
  const std::size_t any = pick_up_to(last);
  if (pick_up_to(1) == 0) return any;
  const std::size_t edge = (any + per_word / 2) / per_word * per_word;
  return std::min(last, std::max<std::size_t>(edge + pick_up_to(4), 2) - 2);
}

inline std::pair<std::size_t, std::size_t> pick_range(std::size_t size, std::size_t per_word) {
  const std::size_t one = pick_index(size, per_word);
  const std::size_t other = pick_index(size, per_word);
  return {std::min(one, other), std::max(one, other)};
}

// Usually a few words, and sometimes enough for the vector kernels.
inline std::size_t pick_size(std::size_t per_word) {
  const std::size_t words = pick_up_to(3) == 0 ? 20 : 3;
  return std::max<std::size_t>(1, pick_index(words * per_word, per_word));
}

}  // namespace fencepost::properties
