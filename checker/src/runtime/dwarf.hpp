// The entries of the debug information that describe data, and small helpers for libdw.
//
// Reading them recurses deeply, so call these inside on_large_stack().
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost::detail::dwarf {

template <class Visitor>
void for_each_child(Dwarf_Die& parent, Visitor visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    visit(child);
  }
}

// These three also look in the declaration that an entry refers to.
inline const char* text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

inline Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

inline std::optional<Dwarf_Die> type_of(Dwarf_Die& die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type) == nullptr) {
    return std::nullopt;
  }
  return type;
}

inline bool is_record(int tag) {
  return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

// An inlined or outlined body refers to its declaration, which lies in its class or namespace.
Dwarf_Die declaration_of(Dwarf_Die die);
std::string_view without_template_arguments(const char* given);

// The functions that hold an address, outermost first: one that was called, and those inlined in
// it.
struct active_functions {
  std::vector<Dwarf_Die> entries;
  std::uintptr_t bias = 0;  // what loading added to the addresses in their file
};
active_functions functions_at(std::uintptr_t address);

// A variable with static or thread storage.
struct static_variable {
  Dwarf_Die entry;
  std::uintptr_t start;  // an address, or an offset in its file's thread-local storage
  bool is_thread_local;
  std::string owner;  // the class of which it is a member, if any
};

// Those of the unit that holds some code, in the order of their starts.
const std::vector<static_variable>* statics_beside(std::uintptr_t code);
// These two read one unit after another until they find it. `in_file` is an address in its file.
const static_variable* find_static(std::uintptr_t in_file, std::uintptr_t start,
                                   bool is_thread_local);
// Compilers describe some classes in only one unit, and declare them in the others.
std::optional<Dwarf_Die> find_definition(Dwarf_Die declaration);

}  // namespace fencepost::detail::dwarf
