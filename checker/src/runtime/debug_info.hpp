// The debug information and the symbols of the program and its libraries, read as they are needed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fencepost::detail {

// A function, inlined or not, and the line in it that an address belongs to.
struct code_frame {
  std::string file;
  int line;
  std::string symbol;  // mangled, if it has linkage
  // Its name after those of its namespaces and classes, with no template arguments. The second
  // leaves out inline namespaces, and both leave out what has no name.
  std::string full_name;
  std::string name;
};

// Innermost first. None if the address has no line table.
std::vector<code_frame> frames_at(std::uintptr_t address);

struct symbol {
  const char* name;
  std::uintptr_t offset;  // of the address in it
  bool is_data;
};
std::optional<symbol> symbol_holding(std::uintptr_t address);

// Reads ahead, for at most about this long, what frames_at() would need of the program's own code.
void read_debug_info_ahead(double seconds);

}  // namespace fencepost::detail
