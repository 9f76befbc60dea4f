// Which types lie in the heap, and who owns them, as learnt by following the program's pointers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>

#include "runtime/names/variables.hpp"

namespace fencepost::detail::names {

// The pointer by which an object is known.
struct owner {
  std::uintptr_t address = 0;  // zero if it is a variable that is not in memory
  std::string name{};          // then its name
  std::uint32_t time = 0;      // see journal.hpp
  std::uintptr_t global = 0;   // its address, if it is a global that may change
  bool is_reference = false;
  // Whether all threads would call the object so for all its life. If not, this will do only for an
  // object whose type makes a poor name.
  bool is_lasting = false;
};

struct heap_object {
  std::uintptr_t start = 0;
  std::size_t size = 0;
  const data_type* type = nullptr;  // of its elements, for an array
  bool is_array = false;
  std::optional<owner> owned_by{};
  std::uint32_t last_walk = 0;
};

// When a walk is made, as far as that bears on the names that it finds.
enum class walk_moment : std::uint8_t {
  set_up,         // thread 0 has yet to start another, so its variables come and go
  threads_start,  // what its variables point to now is what the threads share
  threads_run,
};

class heap_map {
 public:
  // Follows the pointers in these variables, and those in what they lead to.
  void walk(std::span<const variable> roots, walk_moment moment, std::uint32_t time);
  // Likewise, from a pointer of this type that an atomic or a cell held.
  void walk(std::uintptr_t pointer, const data_type& type, std::uint32_t time);

  bool is_typed(std::uintptr_t address) const;
  // It may also be the first of several in a block, or the storage in which something was built.
  const heap_object* object_near(std::uintptr_t address) const;

 private:
  enum class holding : std::uint8_t { nothing, object, array, view, changing };

  struct part {
    const data_type* type;
    std::uintptr_t address;
    bool is_static = false;  // it lies in a global, and can be read
    holding inside = holding::nothing;
    bool is_fixed = false;  // a pointer that is not expected to change
    const variable* in_words =
        nullptr;  // if it is not in memory; `address` is then its offset there
  };

  static part part_of(const part& whole, const data_type& type, std::size_t offset);
  void finish_walk();
  void visit(const part& found);
  void visit_members(const part& found);
  void follow(const part& pointer, std::uintptr_t value, owner by);
  heap_object* add(heap_object found);
  bool may_own(std::uintptr_t address, const data_type& target) const;

  std::map<std::uintptr_t, heap_object> objects_;
  std::map<std::uintptr_t, heap_object> storage_;  // arrays of bytes, which may hold those
  // Bounds the time that all walks of one execution take.
  std::int64_t visits_left_ = 400'000;

  // Of the walk that is under way.
  std::uint32_t walks_ = 0;
  std::uint32_t time_ = 0;
  walk_moment moment_ = walk_moment::set_up;
  std::deque<part> pending_;
  std::set<std::pair<std::uintptr_t, const data_type*>> on_stacks_;
};

}  // namespace fencepost::detail::names
