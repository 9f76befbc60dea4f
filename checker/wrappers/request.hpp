// What a build has asked of the compiler.
#pragma once

#include <cstdint>
#include <string>

#include "words.hpp"

namespace fencepost::wrapper {

// In the order in which one overrules another.
enum class product : std::uint8_t { program, shared_library, joined_object, object, preprocessed };

struct request {
  // Reads response files. Throws std::runtime_error if a flag rules out the checker.
  explicit request(const words& given);

  bool links() const { return makes < product::object; }

  words arguments;  // less those that would undo ours
  product makes = product::program;
  std::string output;
  words object_files;
  bool has_input = false;    // otherwise it is a question, such as --version
  bool has_sources = false;  // in C or C++
};

}  // namespace fencepost::wrapper
