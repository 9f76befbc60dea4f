// The program's types, as far as naming a byte of an object needs them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/dwarf.hpp"

namespace fencepost::detail::names {

struct data_type;

struct data_member {
  std::string name;  // as declared; empty for a base class
  std::string step;  // what it adds to a path: ".name", or nothing inside a library's wrapper
  std::size_t offset;
  const data_type* type;
  bool is_const;
};

struct data_type {
  enum class form : std::uint8_t { number, boolean, pointer, array, record };

  // Null for void and for functions.
  const data_type* target() const;
  bool is_users_class() const { return kind == form::record && !is_librarys && !name.empty(); }
  // A library's atomic or cell, which is one location whatever it holds.
  bool is_shared_value() const { return is_librarys && (name == "atomic" || name == "cell"); }

  form kind = form::number;
  std::string name{};  // with no scope and no template arguments
  std::size_t size = 0;
  bool is_librarys = false;  // the standard library's, or one of Fencepost's wrappers
  bool is_reference = false;
  bool is_union = false;
  bool is_open = false;     // an array whose length is not declared, or a class that ends in one
  bool owns_array = false;  // as unique_ptr<T[]> does
  bool has_pointers = false;
  const data_type* element = nullptr;
  std::vector<data_member> members{};
  std::optional<Dwarf_Die> target_entry{};
};

// Of a variable or a parameter, or null. Types live as long as the process.
const data_type* declared_type(Dwarf_Die entry);

// How far a path goes into an object that begins at the byte.
struct wanted_part {
  bool is_pointed_to = false;  // it is the target of a pointer, and else of an access
  std::size_t size = 0;        // if it is known
};

struct path_in_object {
  std::string text;       // ".shelves[1]"
  const data_type* leaf;  // the innermost type at the byte
};

path_in_object path_to(const data_type& whole, std::size_t offset, wanted_part wanted);

}  // namespace fencepost::detail::names
