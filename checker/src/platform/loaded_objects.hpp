// The program and its shared libraries, as they lie in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "platform/address_range.hpp"

namespace fencepost::detail::platform {

// One thread's copy of one object's thread_local variables.
struct thread_local_block {
  std::byte* data;
  std::span<const std::byte> image;  // what it begins with; the rest begins as zero
  std::size_t size;
};

struct loaded_object {
  std::string_view file_name() const { return path.substr(path.rfind('/') + 1); }

  std::string_view path;    // empty for the program itself
  std::uintptr_t bias = 0;  // what loading added to the addresses in its file
  std::span<const std::byte> program_headers;
  std::vector<std::string_view> needs;  // the file names of the libraries that it was linked with
  std::vector<address_range> code;
  std::vector<address_range> writable;
  std::vector<address_range> constant;              // includes the code
  std::optional<thread_local_block> thread_locals;  // the calling thread's
};

std::vector<loaded_object> loaded_objects();

struct object_file {
  std::string_view path;
  std::uintptr_t start = 0;  // where it is loaded

  std::string_view file_name() const { return path.substr(path.rfind('/') + 1); }
  bool belongs_to_system() const;
};

// It does not allocate, so a signal handler may call it.
std::optional<object_file> object_holding(std::uintptr_t address);

}  // namespace fencepost::detail::platform
