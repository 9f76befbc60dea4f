// The table that <fencepost/inspection.hpp> exports, copied out of a target and validated.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fencepost/heap_region.hpp>

#include "memory.hpp"

namespace fencepost::inspect {

struct integer_place {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;

  bool operator==(const integer_place&) const = default;
};

struct global_entry {
  std::string name;
  std::string type;
  integer_place place;  // of no bytes, if this reader does not know the type
  integer_place guard;  // at address 0, if there is none
};

struct bitmap_entry {
  std::string name;
  std::string encoding;
  std::uint64_t words;
  heap_region region;
  std::string starts;  // the name of a bitmap whose encoding is "mark", or empty
};

struct table {
  std::vector<global_entry> globals;
  std::vector<bitmap_entry> bitmaps;

  const bitmap_entry* find_bitmap(const std::string& name) const;
};

// These throw inspect_error unless an anchor of a known version lies at that address.
bool is_published(memory_source& memory, std::uint64_t anchor_address);
std::uint64_t read_revision(memory_source& memory, std::uint64_t anchor_address);

// Also throws for a table that is missing or damaged. The result, or the error, counts only if the
// revision is the same afterwards as before.
table read_table(memory_source& memory, std::uint64_t anchor_address);

std::string hex(std::uint64_t value);

}  // namespace fencepost::inspect
