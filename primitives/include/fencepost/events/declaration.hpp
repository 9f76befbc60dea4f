// What a user says about an event type, and how each C++ type of field is stored.
#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fencepost/events/encoding.hpp>
#include <fencepost/events/string.hpp>

namespace fencepost {

// How tools show a number: as it is, as an amount of memory, or in hexadecimal.
enum class event_unit { none, bytes, address };

struct event_name {
  event_name(const char* type_name) : name(type_name != nullptr ? type_name : "") {}
  event_name(std::string type_name, std::string title = {}, std::string explanation = {})
      : name(std::move(type_name)), label(std::move(title)), description(std::move(explanation)) {}

  std::string name;  // like a Java class: "gc.Pause"
  std::string label{};
  std::string description{};
};

struct event_field {
  event_field(const char* field_name) : name(field_name != nullptr ? field_name : "") {}
  event_field(std::string field_name, event_unit shown_as = event_unit::none,
              std::string title = {})
      : name(std::move(field_name)), unit(shown_as), label(std::move(title)) {}

  std::string name;  // like a Java field: "bytesMoved"
  event_unit unit = event_unit::none;
  std::string label{};
};

template <class T>
concept event_value = std::same_as<T, bool> || encoding::integer<T> || std::same_as<T, float> ||
    std::same_as<T, double> || std::same_as<T, event_string> ||
    std::same_as<T, std::chrono::nanoseconds>;

namespace jfr {

enum class storage {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint64,
  character,
  float32,
  float64,
  string,
  timespan
};

// Java has only signed integers, so an unsigned one takes the next wider type, where there is one.
template <event_value T>
constexpr storage storage_of() {
  using enum storage;
  if (std::same_as<T, bool>) return boolean;
  if (std::same_as<T, char16_t>) return character;
  if (std::same_as<T, float>) return float32;
  if (std::same_as<T, double>) return float64;
  if (std::same_as<T, event_string>) return string;
  if (std::same_as<T, std::chrono::nanoseconds>) return timespan;
  switch (sizeof(T) * (std::is_unsigned_v<T> ? 2 : 1)) {
    case 1:
      return int8;
    case 2:
      return int16;
    case 4:
      return int32;
    case 8:
      return int64;
    default:
      return uint64;
  }
}

template <class Output, event_value T>
void write_value(Output& out, const T& value) {
  constexpr storage stored = storage_of<T>();
  if constexpr (stored == storage::string) {
    value.write_to(out);
  } else if constexpr (stored == storage::timespan) {
    out.write(encoding::compressed(value.count()));
  } else if constexpr (stored == storage::boolean || stored == storage::int8 ||
                       std::floating_point<T>) {
    out.write(encoding::big_endian(value));
  } else {
    out.write(encoding::compressed(value));
  }
}

template <class Output, event_value... Values>
void write_values(Output& out, const Values&... values) {
  (write_value(out, values), ...);
}

struct declared_field : event_field {
  storage stored;
};

struct declared_type : event_name {
  std::vector<declared_field> fields;
};

}  // namespace jfr
}  // namespace fencepost
