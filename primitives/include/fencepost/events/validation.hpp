// Refuses the declarations that would make a recording unreadable, or be read wrongly.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fencepost/events/declaration.hpp>

namespace fencepost::jfr {

// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
inline std::size_t utf8_length(std::string_view text) noexcept {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t point = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    point = point << 6 | (next & 0x3F);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  const bool surrogate = point >= 0xD800 && point <= 0xDFFF;
  return point >= least[length - 2] && point <= 0x10FFFF && !surrogate ? length : 0;
}

inline void require_utf8(std::string_view text, const std::string& what) {
  for (std::size_t at = 0; at != text.size();) {
    const std::size_t length = utf8_length(text.substr(at));
    if (length == 0) {
      throw std::invalid_argument(what + " is not valid UTF-8 at byte " + std::to_string(at));
    }
    at += length;
  }
}

// Java also allows the letters of other scripts, but which ones depends on its version.
inline bool is_identifier(std::string_view word) noexcept {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_part = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || is_digit(c);
  };
  return !word.empty() && !is_digit(word.front()) && std::all_of(word.begin(), word.end(), is_part);
}

inline bool is_java_keyword(std::string_view word) {
  constexpr std::string_view keywords =
      " _ abstract assert boolean break byte case catch char class const continue default do double"
      " else enum extends false final finally float for goto if implements import instanceof int"
      " interface long native new null package private protected public return short static"
      " strictfp super switch synchronized this throw throws transient true try void volatile"
      " while ";
  return keywords.find(' ' + std::string(word) + ' ') != std::string_view::npos;
}

inline void require_identifier(std::string_view word, const std::string& where) {
  const std::string quoted = where + ": '" + std::string(word) + "'";
  if (!is_identifier(word)) {
    throw std::invalid_argument(quoted +
                                " must be ASCII letters, digits, _ or $, with no digit first");
  }
  if (is_java_keyword(word)) throw std::invalid_argument(quoted + " is a Java keyword");
}

inline void validate_type_name(std::string_view name, const std::string& where) {
  for (const char* prefix : {"java.", "jdk.jfr.", "jdk.types."}) {
    if (name.starts_with(prefix)) {
      throw std::invalid_argument(where + ": names that start with " + prefix + " are the JDK's");
    }
  }
  for (std::size_t first = 0; first <= name.size();) {
    const std::size_t end = std::min(name.find('.', first), name.size());
    require_identifier(name.substr(first, end - first), where);
    first = end + 1;
  }
}

inline void validate_field(const declared_field& field, const std::string& type) {
  require_utf8(field.name, type + ": a field's name");
  const std::string where = type + ", field '" + field.name + "'";
  require_identifier(field.name, where);
  require_utf8(field.label, where + ": the label");
  for (const char* implicit : {"startTime", "duration", "eventThread", "stackTrace"}) {
    if (field.name == implicit) throw std::invalid_argument(where + ": the name is the JDK's");
  }
  const bool is_integer = field.stored >= storage::int8 && field.stored <= storage::uint64;
  if (field.unit != event_unit::none && !is_integer) {
    throw std::invalid_argument(where + ": only an integer can have a unit");
  }
}

// Throws std::invalid_argument, naming the type and the field.
inline void validate(const declared_type& type) {
  require_utf8(type.name, "an event type's name");
  const std::string where = "event type '" + type.name + "'";
  validate_type_name(type.name, where);
  require_utf8(type.label, where + ": the label");
  require_utf8(type.description, where + ": the description");
  std::set<std::string_view> names;
  for (const declared_field& field : type.fields) {
    validate_field(field, where);
    if (!names.insert(field.name).second) {
      throw std::invalid_argument(where + " has two fields called '" + field.name + "'");
    }
  }
}

}  // namespace fencepost::jfr
