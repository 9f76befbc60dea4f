// Decodes machine code into what the search for accesses without hooks needs to know.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "platform/function_bounds.hpp"

namespace fencepost::detail::platform {

inline constexpr int no_register = -1;

// machine_state::range_of says which bytes these are when the instruction runs.
struct memory_operand {
  int base = no_register;
  int index = no_register;
  int scale = 0;
  std::uintptr_t displacement = 0;
  bool is_global = false;  // the displacement is the whole address
  bool is_thread_local = false;
  bool is_in_frame = false;     // of its own function
  bool is_given_local = false;  // in that frame, and the last call was given its address
  std::size_t size = 0;
  bool reads = false;
  bool writes = false;

  bool has_same_place_as(const memory_operand& other) const {
    return base == other.base && index == other.index && scale == other.scale &&
           displacement == other.displacement && size == other.size;
  }
};

enum class instruction_kind : std::uint8_t {
  call,
  sets_second_argument,  // to a constant
  takes_frame_address,
  ordinary,
  locked,
  fence,
  system_call,
  reads_clock,
  weakly_ordered,  // a non-temporal store, or an access to scattered addresses
  reads_random_number,
};

// What machine_state needs in order to tell an instruction's effect on memory.
struct instruction_detail {
  int mnemonic = 0;
  int source = no_register;  // of the value that it combines with memory, or else `immediate`
  bool source_is_high_byte = false;
  std::uint64_t immediate = 0;
  bool repeats = false;
  bool repeats_while_unequal = false;
};

struct instruction {
  std::uintptr_t address = 0;
  std::size_t length = 0;
  instruction_kind kind = instruction_kind::ordinary;
  std::uintptr_t call_target = 0;  // zero if it is known only when the call runs
  std::uint64_t second_argument = 0;
  std::optional<std::intptr_t> frame_offset{};  // of the address taken, if from the frame pointer
  std::vector<memory_operand> operands{};       // but for a push's or a pop's own
  instruction_detail detail{};
};

// Visits the instructions in the order of their addresses, up to any that is not valid.
// Ordinary ones that access no memory are left out.
void decode_function(code_stretch code, const std::function<void(const instruction&)>& visit);

// One instruction, given as the bytes that belong at that address. Nothing if it would be left out.
std::optional<instruction> decode_instruction(std::uintptr_t address,
                                              std::span<const std::uint8_t> bytes);

}  // namespace fencepost::detail::platform
