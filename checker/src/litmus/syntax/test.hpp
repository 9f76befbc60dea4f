// A litmus test after parsing: threads as code for a stack machine, and a question about the end.
#pragma once

#include <atomic>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace fencepost::litmus {

// A 32-bit number, as in herd7, or an address plus an offset. The number or offset fills the high
// half, so the arithmetic of a 64-bit atomic wraps it correctly. The low half is zero for a number,
// and one more than the location's index for an address.
using value = std::int64_t;

constexpr value from_number(std::int64_t number) {
  return static_cast<value>(static_cast<std::uint64_t>(number) << 32);
}
constexpr value address_of(std::size_t location) { return static_cast<value>(location) + 1; }
constexpr std::int64_t number_of(value packed) { return packed >> 32; }
constexpr bool is_address(value packed) { return static_cast<std::uint32_t>(packed) != 0; }
constexpr std::size_t location_of(value address) { return static_cast<std::uint32_t>(address) - 1; }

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
};

struct variable {
  std::string name{};
  value initial = 0;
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
