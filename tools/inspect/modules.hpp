// Finds the table's symbol among a target's executable and shared libraries, with libdwfl.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <memory>
#include <optional>

#include "reader/memory.hpp"

namespace fencepost::inspect {

class module_list {
 public:
  using file_finder = decltype(Dwfl_Callbacks::find_elf);

  // `find_file` opens a module that was reported without its file.
  explicit module_list(file_finder find_file);
  module_list(const module_list&) = delete;
  module_list& operator=(const module_list&) = delete;

  // For reporting the modules, which comes before find_anchor.
  Dwfl* get() const { return session_.get(); }

  // The first anchor that has a published table, or else any anchor.
  std::optional<std::uint64_t> find_anchor(memory_source& memory, void* for_finder = nullptr);

 private:
  Dwfl_Callbacks callbacks_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_;
};

}  // namespace fencepost::inspect
