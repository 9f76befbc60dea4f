// A scenario, and what its calls returned in one execution.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <iterator>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace fencepost {

// An operation of a specification, by name, with its arguments.
struct call {
  explicit call(std::string name, std::integral auto... values)
      : operation(std::move(name)), arguments{static_cast<int>(values)...} {}

  bool operator==(const call&) const = default;

  std::string operation;
  std::vector<int> arguments;
};

// The setup runs alone, then the threads run at once, and then the teardown runs alone.
struct scenario {
  static constexpr std::size_t max_calls = 63;

  std::size_t size() const;  // in calls
  bool operator==(const scenario&) const = default;

  std::vector<call> setup{};
  std::vector<std::vector<call>> threads{};
  std::vector<call> teardown{};
};

// Writes it as a C++ initialiser.
std::ostream& operator<<(std::ostream& out, const scenario& calls);

// An operation may take this before its arguments.
struct caller {
  int thread = 0;  // from 1, or 0 in the setup and the teardown
  int id = 0;      // the call's position in the scenario, from 0: a value that no other call has
};

namespace detail {
template <class T>
concept whole_number = std::integral<T> || std::is_enum_v<T>;
}  // namespace detail

// What an operation returned: nothing, a bool, an integer, an enum, or an optional or a range of
// those. Only the numbers are compared, so the reference need not return the same type.
class call_result {
 public:
  call_result() = default;

  template <detail::whole_number T>
  call_result(T value)
      : form_(std::is_same_v<T, bool> ? form::truth : form::number),
        values_{static_cast<std::int64_t>(value)} {}

  template <detail::whole_number T>
  call_result(const std::optional<T>& value) : form_(form::absent) {
    if (value) *this = *value;
  }

  template <class Range>
  requires detail::whole_number<std::iter_value_t<decltype(std::begin(std::declval<Range&>()))>>
  call_result(const Range& range) : form_(form::list) {
    for (const auto value : range) values_.push_back(static_cast<std::int64_t>(value));
  }

  const std::vector<std::int64_t>& values() const { return values_; }
  // Throws std::out_of_range if there is none.
  std::int64_t value() const { return values_.at(0); }
  std::string text() const;  // empty for an operation that returns void

  bool operator==(const call_result& other) const { return values_ == other.values_; }

 private:
  enum class form : std::uint8_t { nothing, absent, truth, number, list };

  form form_ = form::nothing;
  std::vector<std::int64_t> values_;
};

struct finished_call {
  const std::string& operation() const { return made->operation; }
  int argument(std::size_t position) const { return made->arguments.at(position); }

  // Whether this call had taken all its steps, as far as `later` could know, before that began. An
  // acquire inside `later` does not count, so two calls that synchronise only with each other
  // overlap. It is transitive.
  bool happens_before(const finished_call& later) const { return (later.after >> by.id & 1) != 0; }

  const call* made = nullptr;
  caller by{};
  call_result result{};
  std::uint64_t after = 0;  // bit i is set if the call with id i happens before this one
};

// Every call of one execution, by id.
using history = std::vector<finished_call>;

}  // namespace fencepost
