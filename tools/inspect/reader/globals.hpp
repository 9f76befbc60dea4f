// The values of a table's globals, and what they say of a coloured pointer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "table.hpp"

namespace fencepost::inspect {

enum class read_status { ok, unavailable, mid_flip, unknown_type };

struct global_value {
  std::string name;
  std::string type;
  read_status status = read_status::unavailable;
  std::uint64_t bits = 0;  // sign-extended if the type is signed; 0 unless the status is ok

  bool is_signed() const { return type.starts_with('i'); }
};

// In the table's order. Globals that share a guard held their values together, between two flips.
std::vector<global_value> read_globals(memory_source& memory, const table& exported);

struct pointer_answer {
  std::uint64_t pointer = 0;
  read_status status = read_status::ok;  // of the masks; the rest counts only if it is ok
  std::uint64_t offset = 0;
  std::vector<std::string_view> colours{};
  // What the strong and the weak barrier make of it: "null", "good", "bad" or "malformed".
  std::string_view strong{};
  std::string_view weak{};
};

// Throws inspect_error if a mask is not among the globals.
pointer_answer decode_pointer(const std::vector<global_value>& globals, std::uint64_t pointer);

}  // namespace fencepost::inspect
