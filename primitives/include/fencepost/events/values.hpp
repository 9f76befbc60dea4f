// The C++ types that an event can hold, and how each becomes bytes.
#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>

#include <fencepost/events/encoding.hpp>
#include <fencepost/events/string.hpp>

namespace fencepost {
namespace jfr {

struct pool_identity {
  const void* catalog = nullptr;  // null for no pool
  std::uint64_t id = 0;

  friend bool operator==(const pool_identity&, const pool_identity&) = default;
};

}  // namespace jfr

// An entry of a constant pool, from event_recorder::intern(). The default is null, in any pool.
class event_constant {
 public:
  event_constant() = default;
  event_constant(jfr::pool_identity pool, std::uint64_t key) noexcept : pool_(pool), key_(key) {}

  jfr::pool_identity pool() const noexcept { return pool_; }
  std::uint64_t key() const noexcept { return key_; }

  friend bool operator==(const event_constant&, const event_constant&) = default;

 private:
  jfr::pool_identity pool_;
  std::uint64_t key_ = 0;
};

template <class T>
concept event_scalar = std::same_as<T, bool> || encoding::integer<T> || std::same_as<T, float> ||
    std::same_as<T, double> || std::same_as<T, event_string> ||
    std::same_as<T, std::chrono::nanoseconds> || std::same_as<T, event_constant>;

// It borrows its elements. The format has no arrays of arrays.
template <event_scalar T>
using event_array = std::span<const T>;

template <class T>
concept event_value = event_scalar<T> || std::same_as<T, event_array<typename T::value_type>>;

namespace encoding {

template <integers Format, class Output, class T>
void write_value(Output& out, const T& value) {
  if constexpr (std::convertible_to<const T&, event_string>) {
    const event_string& text = value;
    text.write_to<Format>(out);
  } else if constexpr (std::same_as<T, short_string>) {
    value.write_to(out);
  } else if constexpr (std::ranges::sized_range<const T>) {
    out.write(count<Format>(std::ranges::size(value)));
    for (const auto& element : value) write_value<Format>(out, element);
  } else if constexpr (std::same_as<T, event_constant>) {
    out.write(integer_as<Format>(value.key()));
  } else if constexpr (std::same_as<T, std::chrono::nanoseconds>) {
    out.write(integer_as<Format>(std::int64_t{value.count()}));
  } else if constexpr (integer<T> && (sizeof(T) > 1 || std::is_unsigned_v<T>)) {
    out.write(integer_as<Format>(value));
  } else {
    out.write(big_endian(value));  // Java's boolean, byte, float and double are never compressed.
  }
}

// Each appends the values to `out`: an event_writer, or anything else with a write() that takes a
// std::span<const std::byte>. A value is an event_scalar, text, a short_string, or a range of
// those, which is written as its count and then its elements.
template <class Output, class... Values>
void write_compressed(Output& out, const Values&... values) {
  (write_value<integers::compressed>(out, values), ...);
}

template <class Output, class... Values>
void write_big_endian(Output& out, const Values&... values) {
  (write_value<integers::big_endian>(out, values), ...);
}

}  // namespace encoding
}  // namespace fencepost
