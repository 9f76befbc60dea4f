// The parts from which the effects of harmless functions are made. Template parameters other than
// sizes are positions among the call's integers and pointers. A null pointer is not accessed.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "instrumented/front_end.hpp"
#include "instrumented/imports/harmless.hpp"

namespace fencepost::detail::instrumented::effects {

// Stands for the position of a limit that the function does not have.
inline constexpr int unlimited = -1;

template <int Limit>
std::size_t limit_of(const library_call& call) {
  if constexpr (Limit == unlimited) {
    return SIZE_MAX;
  } else {
    return call.size(Limit);
  }
}

// The characters up to and including the terminator, but no more than the limit.
template <class Char>
std::size_t string_extent(const Char* text, std::size_t limit = SIZE_MAX) {
  std::size_t length = 0;
  while (length < limit && text[length] != Char{}) ++length;
  return std::min(length + 1, limit);
}

template <class Char>
void read_string(const Char* text, std::size_t limit = SIZE_MAX) {
  if (text != nullptr) reads(text, string_extent(text, limit) * sizeof(Char));
}

template <call_effect... Parts>
void all(const library_call& call) {
  (Parts(call), ...);
}

template <int At, std::size_t Size>
void in(const library_call& call) {
  if (call.pointer(At) != nullptr) reads(call.pointer(At), Size);
}

template <int At, std::size_t Size>
void out(const library_call& call) {
  if (call.pointer(At) != nullptr) writes(call.pointer(At), Size);
}

template <int At, int Count, class Element = char>
void in_array(const library_call& call) {
  if (call.pointer(At) != nullptr) reads(call.pointer(At), call.size(Count) * sizeof(Element));
}

template <int At, int Count, class Element = char>
void out_array(const library_call& call) {
  if (call.pointer(At) != nullptr) writes(call.pointer(At), call.size(Count) * sizeof(Element));
}

template <int At, class Char = char, int Limit = unlimited>
void in_string(const library_call& call) {
  read_string(call.pointer<Char>(At), limit_of<Limit>(call));
}

}  // namespace fencepost::detail::instrumented::effects
