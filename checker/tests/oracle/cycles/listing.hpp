// Programs with registers, branches, loops and a heap, as data. Any statement may be removed from a
// valid one, and leaves it valid.
#pragma once

#include <atomic>
#include <cstdint>
#include <iosfwd>
#include <vector>

namespace fencepost::oracle::cycles {

// Numbers are below this, and every operation keeps them so. A pointer is null or a block.
inline constexpr int number_limit = 4;
inline constexpr int block_count = 3;

// Locations, in the order of their numbers. All start as zero or null.
inline constexpr int first_pointer = 6;  // those before it are atomic numbers
inline constexpr int first_cell = first_pointer + 2;
inline constexpr int first_field = first_cell + 4;  // one for each block
inline constexpr int the_mutex = first_field + block_count;
inline constexpr int location_limit = the_mutex + 1;

constexpr bool holds_pointer(int location) {
  return location >= first_pointer && location < first_cell;
}

// Registers start as zero, and a thread starts with a copy of its parent's. The first two hold
// numbers.
inline constexpr int loaded_pointer = 2;
inline constexpr int own_pointer = 3;
inline constexpr int unused_result = 4;  // no operand names it
inline constexpr int register_count = 5;

struct operand {
  enum class form : std::uint8_t {
    constant,
    mixed,      // register ^ constant
    cancelled,  // register * 0 + constant
    is_set,     // register != 0
  };

  int constant = 0;
  form shape = form::constant;
  int source = 0;

  template <class Word>
  Word of(const Word* registers) const {
    if (shape == form::is_set) return registers[source] != 0 ? 1 : 0;
    return (shape == form::mixed ? registers[source] : 0) ^ static_cast<Word>(constant);
  }
};

// Each that reads logs the value, or whether a pointer is set, and puts it in the register `into`.
enum class verb : std::uint8_t {
  load,
  store,
  exchange,
  fetch_xor,
  strong_cas,  // also logs whether it wrote, and that is what goes to the register
  weak_cas,
  retry,  // a relaxed load, then up to `tries` weak CASes from the value seen to that ^ `value`
  spin,   // loads until the value is odd
  fence,
  read_cell,
  write_cell,
  allocate,     // the block numbered `location`, with `value` in its field
  read_field,   // of the block that `target` points to, unless it is null
  write_field,  //
  branch,       // the first part if `value` is odd, and otherwise the second
  repeat,       // its part, `tries` times
  locked,       // its part, under the mutex; that neither spins nor spawns
  spawn,        // a thread for each part; they may spawn, but their children may not
  twins,        // two interchangeable threads that run its part
};

inline constexpr int tries = 2;

struct statement;
using sequence = std::vector<statement>;

struct statement {
  verb kind = verb::load;
  int location = 0;
  operand value{};
  std::memory_order order = std::memory_order_relaxed;  // a CAS that fails is relaxed
  int into = unused_result;
  operand expected{};
  operand target{};  // if this is odd, an atomic access goes to location ^ 1
  std::vector<sequence> parts{};
};

struct listing {
  sequence main{};
  int spurious = 1;
};

// Calls visit(statement) for all of them, at any depth.
template <class Visitor>
void for_each_statement(const sequence& all, const Visitor& visit) {
  for (const statement& each : all) {
    visit(each);
    for (const sequence& part : each.parts) for_each_statement(part, visit);
  }
}

std::ostream& operator<<(std::ostream& out, const listing& shown);

}  // namespace fencepost::oracle::cycles
