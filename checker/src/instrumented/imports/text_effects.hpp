// The effects of functions whose accesses end where the text tells them to.
#pragma once

#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <string_view>

#include "instrumented/imports/effects.hpp"

namespace fencepost::detail::instrumented::effects {

template <class Char>
void copies_string(const library_call& call) {
  read_string(call.pointer<Char>(1));
  writes(call.pointer(0), string_extent(call.pointer<Char>(1)) * sizeof(Char));
}

// As strlcpy, which writes no more than it has to.
template <class Char>
void copies_what_fits(const library_call& call) {
  read_string(call.pointer<Char>(1));
  writes(call.pointer(0), string_extent(call.pointer<Char>(1), call.size(2)) * sizeof(Char));
}

template <class Char, int Limit = unlimited>
void appends_string(const library_call& call) {
  Char* const to = call.pointer<Char>(0);
  const Char* const from = call.pointer<Char>(1);
  const std::size_t extent = string_extent(from, limit_of<Limit>(call));
  const std::size_t length = extent != 0 && from[extent - 1] == Char{} ? extent - 1 : extent;
  read_string(to);
  reads(from, extent * sizeof(Char));
  writes(to + string_extent(to) - 1, (length + 1) * sizeof(Char));
}

template <class Char>
std::size_t extent_to(const Char* text, int wanted, std::size_t limit) {
  std::size_t before = 0;
  while (before < limit && text[before] != static_cast<Char>(wanted)) ++before;
  return std::min(before + 1, limit);
}

template <class Char, int Limit>
void finds_character(const library_call& call) {
  const Char* const text = call.pointer<Char>(0);
  reads(text, extent_to(text, call.number(1), limit_of<Limit>(call)) * sizeof(Char));
}

inline void copies_to_character(const library_call& call) {
  const std::size_t size = extent_to(call.pointer(1), call.number(2), call.size(3));
  reads(call.pointer(1), size);
  writes(call.pointer(0), size);
}

// How many characters at the start are all in the set, or all outside it.
template <class Char>
std::size_t span_of(const Char* text, const Char* set, bool inside) {
  const std::basic_string_view<Char> members(set);
  std::size_t length = 0;
  while (text[length] != Char{} && (members.find(text[length]) != members.npos) == inside) ++length;
  return length;
}

template <class Char, bool Inside>
void spans_set(const library_call& call) {
  const Char* const text = call.pointer<Char>(0);
  read_string(call.pointer<Char>(1));
  reads(text, (span_of(text, call.pointer<Char>(1), Inside) + 1) * sizeof(Char));
}

// `rest` is where the function keeps its place. It ends the token by overwriting a delimiter.
template <class Char>
void cut_token(Char* text, const Char* delimiters, Char** rest, bool skips_delimiters) {
  writes(rest, sizeof *rest);
  if (text == nullptr) text = *rest;
  if (text == nullptr) return;
  read_string(delimiters);
  std::size_t end = skips_delimiters ? span_of(text, delimiters, true) : 0;
  end += span_of(text + end, delimiters, false);
  reads(text, (end + 1) * sizeof(Char));
  if (text[end] != Char{}) writes(text + end, sizeof(Char));
}

template <class Char>
void cuts_token(const library_call& call) {
  cut_token(call.pointer<Char>(0), call.pointer<Char>(1), call.pointer<Char*>(2), true);
}

inline void cuts_field(const library_call& call) {
  cut_token<char>(nullptr, call.pointer(1), call.pointer<char*>(0), false);
}

// A number may lie in a larger buffer, so this reads only what could be a part of one, in any
// base, and the character after it.
template <class Char>
void reads_number(const library_call& call) {
  const Char* const text = call.pointer<Char>(0);
  const auto is_space = [](Char next) { return next == ' ' || (next >= '\t' && next <= '\r'); };
  const auto is_part = [](Char next) {
    return (next >= '0' && next <= '9') || ((next | ' ') >= 'a' && (next | ' ') <= 'z') ||
           next == '+' || next == '-' || next == '.';
  };
  std::size_t end = 0;
  while (is_space(text[end])) ++end;
  while (is_part(text[end])) ++end;
  reads(text, (end + 1) * sizeof(Char));
}

template <class Char>
void parses_number(const library_call& call) {
  reads_number<Char>(call);
  out<1, sizeof(Char*)>(call);
}

inline void widens_string(const library_call& call) {
  read_string(call.pointer(1));
  if (call.pointer(0) == nullptr) return;
  const std::size_t length = std::mbstowcs(nullptr, call.pointer(1), 0);
  writes(call.pointer(0), (length < call.size(2) ? length + 1 : call.size(2)) * sizeof(wchar_t));
}

inline void narrows_string(const library_call& call) {
  read_string(call.pointer<wchar_t>(1));
  if (call.pointer(0) == nullptr) return;
  const std::size_t length = std::wcstombs(nullptr, call.pointer<wchar_t>(1), 0);
  writes(call.pointer(0), length < call.size(2) ? length + 1 : call.size(2));
}

}  // namespace fencepost::detail::instrumented::effects
