// A litmus test after parsing: threads as code for a stack machine, and a question about the end.
#pragma once

#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "litmus/syntax/integer_type.hpp"

namespace fencepost::litmus {

// A number of up to 64 bits, or an address plus an offset. An address has a mark in its top 22
// bits, then the location's index in 10, then the offset. No number may have that mark.
using value = std::int64_t;

inline constexpr value address_mark = 0x1b5a93;

constexpr value address_of(std::size_t location, std::int64_t offset = 0) {
  return (address_mark << 42) + (static_cast<value>(location) << 32) + (value{1} << 31) +
         static_cast<std::int32_t>(offset);
}
constexpr bool is_address(value packed) { return packed >> 42 == address_mark; }
constexpr std::size_t location_of(value address) { return (address >> 32) & 0x3ff; }
constexpr std::int64_t offset_of(value address) {
  return address - address_of(location_of(address));
}

// As in herd7, a variable of any type can hold an address.
constexpr value converted(value held, integer_type type) {
  return is_address(held) && type.bits > 1 ? held : type.wrap(held);
}

struct typed_value {
  litmus::value value = 0;
  integer_type type{};
};

// Operands are pushed from left to right. Every expression leaves one value, even a void call.
enum class opcode : std::uint8_t {
  constant,
  get,  // of the register `operand`
  set,  // leaves the value on the stack
  drop,
  duplicate,
  jump,
  jump_if_zero,
  iterate,  // counts a pass through a loop in the register `operand`

  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,

  fence,
  load_plain,
  store_plain,
  load,
  store,
  exchange,
  fetch_add,
  fetch_sub,
  fetch_and,
  fetch_or,
  fetch_xor,
  strong_cas,  // `operand` is the register that holds the expected value, or expected_in_memory
  weak_cas,
};

inline constexpr value expected_in_memory = -1;

struct instruction {
  opcode operation = opcode::constant;
  int line = 0;
  value operand = 0;
  std::memory_order order = std::memory_order_seq_cst;
  std::memory_order failure_order = std::memory_order_seq_cst;
  std::optional<integer_type> type{};  // of a constant, or of the register that is written
};

struct variable {
  std::string name{};
  value initial = 0;
  std::optional<integer_type> declared{};

  integer_type type() const { return declared.value_or(integer_type{}); }
};

struct thread {
  std::vector<variable> registers{};  // parameters and loop counters too
  std::vector<instruction> code{};
};

// A register or a location, whose final value the test asks about.
struct term {
  static constexpr int in_memory = -1;

  int thread = in_memory;
  std::size_t index = 0;

  auto operator<=>(const term&) const = default;
};

struct proposition {
  // With no parts, `all` is true and `any` is false.
  enum class form : std::uint8_t { equals_value, equals_term, negation, all, any, implication };

  form shape = form::all;
  std::vector<proposition> parts{};
  term left{};
  term right{};
  value constant = 0;
};

enum class quantifier : std::uint8_t { exists, not_exists, forall };

struct test {
  std::string name{};
  std::vector<variable> locations{};
  std::vector<thread> threads{};
  std::vector<term> shown{};  // what a state lists, in herd7's order
  proposition filter{};
  litmus::quantifier quantifier = quantifier::forall;
  proposition condition{};

  const variable& variable_of(term named) const {
    return named.thread == term::in_memory ? locations[named.index]
                                           : threads[named.thread].registers[named.index];
  }
};

// Adds each term that the proposition mentions.
inline void collect_terms(const proposition& asked, std::vector<term>& terms) {
  using enum proposition::form;
  if (asked.shape == equals_value || asked.shape == equals_term) terms.push_back(asked.left);
  if (asked.shape == equals_term) terms.push_back(asked.right);
  for (const proposition& part : asked.parts) collect_terms(part, terms);
}

}  // namespace fencepost::litmus
