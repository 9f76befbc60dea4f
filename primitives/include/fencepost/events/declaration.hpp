// What a user says about an event type or a constant pool, and the Java type of each field.
#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include <fencepost/events/values.hpp>
#include <fencepost/fallible/interner.hpp>
#include <fencepost/fallible/vector.hpp>

namespace fencepost {

// How tools show a number: as it is, as an amount of memory, or in hexadecimal.
enum class event_unit { none, bytes, address };

// A declared constant pool: a small value, good for the recorder that returned it.
template <event_value... Fields>
class event_pool {
 public:
  explicit event_pool(jfr::pool_identity identity) noexcept : identity_(identity) {}

  jfr::pool_identity identity() const noexcept { return identity_; }

 private:
  jfr::pool_identity identity_;
};

// This and event_field copy their text. If memory runs out, the declaration reports it.
struct event_name {
  event_name(const char* type_name) noexcept : name(type_name) {}
  event_name(const std::string& type_name) noexcept : name(type_name) {}
  event_name(fallible::string type_name, fallible::string title = {},
             fallible::string explanation = {}) noexcept
      : name(std::move(type_name)), label(std::move(title)), description(std::move(explanation)) {}

  fallible::string name;  // like a Java class: "gc.Pause"
  fallible::string label{};
  fallible::string description{};
};

struct event_field {
  event_field(const char* field_name) noexcept : name(field_name) {}
  event_field(const std::string& field_name) noexcept : name(field_name) {}
  event_field(fallible::string field_name, event_unit shown_as = event_unit::none,
              fallible::string title = {}) noexcept
      : name(std::move(field_name)), unit(shown_as), label(std::move(title)) {}

  // For an event_constant, or an array of them.
  template <class... Fields>
  event_field(fallible::string field_name, const event_pool<Fields...>& from,
              fallible::string title = {}) noexcept
      : name(std::move(field_name)), label(std::move(title)), pool(from.identity()) {}

  fallible::string name;  // like a Java field: "bytesMoved"
  event_unit unit = event_unit::none;
  fallible::string label{};
  jfr::pool_identity pool{};
};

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
  timespan,
  constant
};

// Java has only signed integers, so an unsigned one takes the next wider type, where there is one.
template <event_scalar T>
constexpr storage storage_of() {
  using enum storage;
  if (std::same_as<T, bool>) return boolean;
  if (std::same_as<T, char16_t>) return character;
  if (std::same_as<T, float>) return float32;
  if (std::same_as<T, double>) return float64;
  if (std::same_as<T, event_string>) return string;
  if (std::same_as<T, std::chrono::nanoseconds>) return timespan;
  if (std::same_as<T, event_constant>) return constant;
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

struct declared_field : event_field {
  declared_field() noexcept : event_field("") {}
  declared_field(event_field field, storage element, bool array) noexcept
      : event_field(std::move(field)), stored(element), is_array(array) {}

  storage stored = storage::boolean;
  bool is_array = false;
};

template <event_value T>
declared_field field_of(event_field field) noexcept {
  if constexpr (event_scalar<T>) {
    return {std::move(field), storage_of<T>(), false};
  } else {
    return {std::move(field), storage_of<typename T::value_type>(), true};
  }
}

enum class type_kind { event, pool };

// Only `constants` changes after the declaration.
struct declared_type : event_name {
  declared_type(event_name names, type_kind of_kind) noexcept
      : event_name(std::move(names)), kind(of_kind) {}

  std::span<const declared_field> fields() const noexcept { return {owned.get(), field_count}; }

  bool has_floats() const noexcept {
    return std::any_of(fields().begin(), fields().end(), [](const declared_field& field) {
      return field.stored == storage::float32 || field.stored == storage::float64;
    });
  }

  type_kind kind;
  std::uint64_t id = 0;
  std::unique_ptr<declared_field[]> owned;
  std::size_t field_count = 0;
  fallible::interner constants;  // a pool's entries, encoded
};

}  // namespace jfr
}  // namespace fencepost
