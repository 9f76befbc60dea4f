// Refuses the declarations and values that would make a recording unreadable, or be read wrongly.
// Only a refusal uses the heap.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fencepost/events/declaration.hpp>
#include <fencepost/events/values.hpp>
#include <fencepost/failure.hpp>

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

// Where the text stops being UTF-8, if it does.
inline std::optional<std::size_t> utf8_fault(std::string_view text) noexcept {
  for (std::size_t at = 0; at != text.size();) {
    const std::size_t length = utf8_length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return std::nullopt;
}

inline std::string not_utf8(std::size_t at) {
  return " is not valid UTF-8 at byte " + std::to_string(at);
}

// Java also allows the letters of other scripts, but which ones depends on its version.
inline bool is_identifier(std::string_view word) noexcept {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_part = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || is_digit(c);
  };
  return !word.empty() && !is_digit(word.front()) && std::all_of(word.begin(), word.end(), is_part);
}

inline bool is_java_keyword(std::string_view word) noexcept {
  constexpr std::string_view keywords =
      " _ abstract assert boolean break byte case catch char class const continue default do double"
      " else enum extends false final finally float for goto if implements import instanceof int"
      " interface long native new null package private protected public return short static"
      " strictfp super switch synchronized this throw throws transient true try void volatile"
      " while ";
  for (std::size_t at = keywords.find(word); at != std::string_view::npos;
       at = keywords.find(word, at + 1)) {
    if (keywords[at - 1] == ' ' && keywords[at + word.size()] == ' ') return true;
  }
  return false;
}

// Throws std::invalid_argument, naming the type, and the field unless it is null.
[[noreturn]] inline void refuse(const declared_type& type, const declared_field* field,
                                const std::string& fault) {
  std::string where = type.kind == type_kind::event ? "event type '" : "pool '";
  where.append(std::string_view(type.name)).append("'");
  if (field != nullptr) where.append(", field '").append(std::string_view(field->name)).append("'");
  detail::fail<std::invalid_argument>(where + fault);
}

inline void require_utf8(const declared_type& type, const declared_field* field, const char* what,
                         std::string_view text) {
  if (const auto at = utf8_fault(text))
    refuse(type, field, std::string(": ") + what + not_utf8(*at));
}

inline void require_identifier(const declared_type& type, const declared_field* field,
                               std::string_view word) {
  const auto refuse_word = [&](const char* fault) {
    refuse(type, field, std::string(": '").append(word).append(fault));
  };
  if (!is_identifier(word))
    refuse_word("' must be ASCII letters, digits, _ or $, with no digit first");
  if (is_java_keyword(word)) refuse_word("' is a Java keyword");
}

inline void validate_name(const declared_type& type) {
  const std::string_view name = type.name;
  if (const auto at = utf8_fault(name)) {
    detail::fail<std::invalid_argument>("a type's name" + not_utf8(*at));
  }
  for (const char* prefix : {"java.", "jdk.jfr.", "jdk.types."}) {
    if (name.starts_with(prefix)) {
      refuse(type, nullptr, std::string(": names that start with ") + prefix + " are the JDK's");
    }
  }
  for (std::size_t first = 0; first <= name.size();) {
    const std::size_t end = std::min(name.find('.', first), name.size());
    require_identifier(type, nullptr, name.substr(first, end - first));
    first = end + 1;
  }
}

inline void validate_field(const declared_type& type, const declared_field& field,
                           const void* catalog) {
  const std::string_view name = field.name;
  require_utf8(type, nullptr, "a field's name", name);
  require_identifier(type, &field, name);
  require_utf8(type, &field, "the label", field.label);
  for (const char* implicit : {"startTime", "duration", "eventThread", "stackTrace"}) {
    if (name == implicit) refuse(type, &field, ": the name is the JDK's");
  }
  const bool is_integer = field.stored >= storage::int8 && field.stored <= storage::uint64;
  if (field.unit != event_unit::none && (!is_integer || field.is_array)) {
    refuse(type, &field, ": only an integer can have a unit");
  }
  if (field.stored != storage::constant) {
    if (field.pool.catalog != nullptr) refuse(type, &field, ": only an event_constant has a pool");
  } else if (field.pool.catalog == nullptr) {
    refuse(type, &field, ": an event_constant needs its pool, as in {name, pool}");
  } else if (field.pool.catalog != catalog) {
    refuse(type, &field, ": the pool is another recorder's");
  }
}

inline void validate(const declared_type& type, const void* catalog) {
  validate_name(type);
  require_utf8(type, nullptr, "the label", type.label);
  require_utf8(type, nullptr, "the description", type.description);
  for (const declared_field& field : type.fields()) {
    validate_field(type, field, catalog);
    const std::string_view name = field.name;
    const auto same_name = [&](const declared_field& other) { return name == other.name; };
    if (std::any_of(type.fields().data(), &field, same_name)) {
      refuse(type, nullptr, std::string(" has two fields called '").append(name).append("'"));
    }
  }
}

// A key from another pool would be read as some other entry.
template <event_value T>
void require_pool(const declared_type& type, std::size_t index, const T& value) {
  if constexpr (std::same_as<T, event_constant>) {
    const declared_field& field = type.fields()[index];
    if (value != event_constant() && value.pool() != field.pool) {
      refuse(type, &field, ": the constant is another pool's");
    }
  } else if constexpr (std::same_as<T, event_array<event_constant>>) {
    for (const event_constant& element : value) require_pool(type, index, element);
  }
}

template <event_value... Values>
void require_pools(const declared_type& type, const Values&... values) {
  [[maybe_unused]] std::size_t index = 0;
  (require_pool(type, index++, values), ...);
}

}  // namespace fencepost::jfr
