// Names the bytes of one execution as the program does: `count`, `station->shelves[1]`, or
// `parcel#1.weight` for an object in the heap that has no owner.
//
// No name holds an address. What cannot be named is described between < and >.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "runtime/names/journal.hpp"

namespace fencepost::detail::names {

struct named_bytes {
  std::string name;
  const data_type* leaf = nullptr;  // the innermost type there, if it is known
};

// Call its members inside on_large_stack().
class object_names {
 public:
  explicit object_names(journal& notes) : notes_(notes) {}

  // Gives nothing a name, so it does not affect how objects are numbered.
  const data_type* leaf_at(std::uintptr_t address, std::uint32_t time);
  // `noun` says what it is, for a description: "atomic", "mutex".
  named_bytes location(std::uintptr_t address, std::size_t size, std::uint32_t time,
                       const char* noun);
  // `pointer` is its type, if that is known.
  std::string pointer_to(std::uintptr_t address, const data_type* pointer, std::uint32_t time);

 private:
  struct expression {
    std::string object;  // or a pointer to it
    bool is_pointer;
    path_in_object path;

    std::string text() const;
  };

  std::optional<expression> find(std::uintptr_t address, std::uint32_t time, wanted_part wanted,
                                 int depth);
  std::pair<std::string, bool> name_of(const heap_object& object, int depth);
  std::string describe(std::uintptr_t address, const char* noun);
  // Counts from 1 the things that are called so, in the order in which they are asked for.
  int number_among(const std::string& name, std::uintptr_t start);
  std::string distinct(const std::string& name, const char* as, std::uintptr_t start);

  journal& notes_;
  std::map<std::string, std::map<std::uintptr_t, int>> numbers_;
  std::map<std::uintptr_t, std::pair<std::string, bool>> heap_names_;  // and whether of a pointer
  std::map<std::uintptr_t, std::string> descriptions_;
};

}  // namespace fencepost::detail::names
