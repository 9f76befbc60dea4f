// Finds the program's variables: those of a frame, and those with static or thread storage.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/unwinding.hpp"
#include "runtime/names/data_types.hpp"

namespace fencepost::detail::names {

struct variable {
  bool holds(std::uintptr_t byte) const { return byte - address < type->size; }

  std::string name{};
  const data_type* type = nullptr;
  std::uintptr_t address = 0;             // zero if it is not in memory
  std::optional<std::uintptr_t> value{};  // of a pointer, if it is known
  // Of an object that the compiler has taken apart: the words that are known, by their offsets.
  std::map<std::size_t, std::uintptr_t> words{};
  bool is_users = true;        // not of a library's function
  bool is_initialised = true;  // its frame has come past its declaration
  bool is_captured = false;    // by a lambda
};

// Those in scope, outermost first.
void add_variables(const platform::stack_frame& frame, std::vector<variable>& found);

// `start` is an address, or for a thread_local the offset that its entry has plus `storage`.
std::optional<variable> variable_of(const dwarf::static_variable& global, std::uintptr_t storage);

// Nothing unless the word lies in a stack or a heap block of the model's.
std::optional<std::uintptr_t> word_at(std::uintptr_t address);

}  // namespace fencepost::detail::names
