#include "process/transport.hpp"

#include <bit>
#include <concepts>
#include <type_traits>
#include <utility>

#include "report/bytes.hpp"

namespace fencepost::detail {
namespace {

template <class T, class Plain>
concept maybe_const = std::same_as<std::remove_const_t<T>, Plain>;

// Each binds every member, so that a member added to the type and not here fails to compile.
void members(auto& wire, maybe_const<source_place> auto& value) {
  auto& [file, line, function] = value;
  wire.all(file, line, function);
}

void members(auto& wire, maybe_const<trace_step> auto& value) {
  auto& [thread, kind, detail, location, read, written, order, site, place, reads_from, stale,
         synchronises, spurious, culprit] = value;
  wire.all(thread, kind, detail, location, read, written, order, site, place, reads_from, stale,
           synchronises, spurious, culprit);
}

void members(auto& wire, maybe_const<trace_location> auto& value) {
  auto& [name, created] = value;
  wire.all(name, created);
}

void members(auto& wire, maybe_const<trace> auto& value) {
  auto& [steps, locations] = value;
  wire.all(steps, locations);
}

void members(auto& wire, maybe_const<site_key> auto& value) {
  auto& [name, access, order] = value;
  wire.all(name, access, order);
}

void members(auto& wire, maybe_const<site_use> auto& value) {
  auto& [named, place, executions, in_parallel, while_waiting] = value;
  wire.all(named, place, executions, in_parallel, while_waiting);
}

void members(auto& wire, maybe_const<load_buffering_race> auto& value) {
  auto& [read, write] = value;
  wire.all(read, write);
}

void members(auto& wire, maybe_const<failure> auto& value) {
  auto& [kind, message, summary, place, thread, trace, schedule, replay] = value;
  wire.all(kind, message, summary, place, thread, trace, schedule, replay);
}

void members(auto& wire, maybe_const<result> auto& value) {
  auto& [engine, verdict, ok, memory, compiler, message, executions, blocked, seconds, outcomes,
         reached, load_buffering_races, notes, failure, share_finished, failed_part, sites,
         synchronisations, threads, operations] = value;
  wire.all(engine, verdict, ok, memory, compiler, message, executions, blocked, seconds, outcomes,
           reached, load_buffering_races, notes, failure, share_finished, failed_part, sites,
           synchronisations, threads, operations);
}

template <class T>
concept whole_number = std::is_integral_v<T> || std::is_enum_v<T>;

template <class T>
struct element_of {
  using type = typename T::value_type;
};

template <class Key, class Value>
struct element_of<std::map<Key, Value>> {
  using type = std::pair<Key, Value>;
};

struct packer {
  void all(const auto&... values) { (one(values), ...); }

  template <class T>
  void one(const T& value) {
    if constexpr (whole_number<T>) {
      put_number(bytes, static_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, double>) {
      put_number(bytes, std::bit_cast<std::uint64_t>(value));
    } else if constexpr (std::same_as<T, std::string>) {
      put_string(bytes, value);
    } else if constexpr (requires { value.has_value(); }) {
      one(value.has_value());
      if (value) one(*value);
    } else if constexpr (requires { value.second; }) {
      all(value.first, value.second);
    } else if constexpr (requires { value.size(); }) {
      one(value.size());
      for (const auto& element : value) one(element);
    } else {
      members(*this, value);
    }
  }

  std::string bytes;
};

struct unpacker {
  void all(auto&... values) { (one(values), ...); }

  template <class T>
  void one(T& value) {
    if constexpr (whole_number<T>) {
      value = static_cast<T>(take_number(bytes));
    } else if constexpr (std::same_as<T, double>) {
      value = std::bit_cast<double>(take_number(bytes));
    } else if constexpr (std::same_as<T, std::string>) {
      value = take_string(bytes);
    } else if constexpr (requires { value.has_value(); }) {
      if (take_number(bytes) != 0) one(*(value = typename T::value_type{}));
    } else if constexpr (requires { value.second; }) {
      all(value.first, value.second);
    } else if constexpr (requires { value.size(); }) {
      for (std::uint64_t left = take_number(bytes); left > 0; --left) {
        typename element_of<T>::type element{};
        one(element);
        value.insert(value.end(), std::move(element));
      }
    } else {
      members(*this, value);
    }
  }

  std::string_view bytes;
};

}  // namespace

std::string pack(const result& found) {
  packer wire;
  wire.one(found);
  return std::move(wire.bytes);
}

std::optional<result> unpack(std::string_view bytes) {
  unpacker wire{bytes};
  result found;
  try {
    wire.one(found);
  } catch (const malformed_bytes&) {
    return std::nullopt;
  }
  if (!wire.bytes.empty()) return std::nullopt;
  return found;
}

}  // namespace fencepost::detail
