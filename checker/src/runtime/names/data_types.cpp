#include "runtime/names/data_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <string_view>
#include <unordered_map>

#include "runtime/symbols.hpp"

namespace fencepost::detail::names {
namespace {

using form = data_type::form;

struct type_table {
  std::deque<data_type> all;
  std::unordered_map<const void*, const data_type*> by_entry;
};

type_table& known_types() {
  static constinit type_table* only = nullptr;
  if (only == nullptr) only = new type_table();
  return *only;
}

const data_type* read_type(std::optional<Dwarf_Die> entry);

bool is_fenceposts_wrapper(std::string_view file) {
  return file.find("fencepost/checked/") != file.npos ||
         file.find("fencepost/sync/") != file.npos || file.ends_with("fencepost/padded.hpp");
}

// Types of the C library keep their members' names, unless those are reserved.
bool is_c_library_header(std::string_view file) {
  return file.starts_with("/usr/include/") && file.find("/bits/") != file.npos;
}

std::string step_for(const std::string& member, const data_type& holder, bool is_wrapper) {
  if (member == "_M_use_count" || member == "_M_weak_count") return '.' + member.substr(3);
  if (member.empty() || is_wrapper || (holder.is_librarys && member.starts_with('_'))) return "";
  // g++ spells a lambda's captures so.
  return '.' + (holder.name.empty() && member.starts_with("__") ? member.substr(2) : member);
}

// Nothing for a static member or a virtual base.
std::optional<std::size_t> offset_of(Dwarf_Die& member) {
  if (dwarf_hasattr(&member, DW_AT_declaration) != 0) return std::nullopt;
  Dwarf_Attribute attribute;
  if (dwarf_attr(&member, DW_AT_data_member_location, &attribute) == nullptr) {
    return dwarf::number_of(member, DW_AT_data_bit_offset) / 8;
  }
  Dwarf_Word offset = 0;
  return dwarf_formudata(&attribute, &offset) == 0 ? std::optional(offset) : std::nullopt;
}

void read_members(Dwarf_Die& entry, data_type& type) {
  const char* const declared_in = dwarf_decl_file(&entry);
  const std::string_view file = declared_in != nullptr ? declared_in : "";
  const bool is_wrapper = is_fenceposts_wrapper(file);
  type.is_librarys = is_wrapper || is_library_file(file) || is_c_library_header(file);
  // The standard library keeps some values in raw storage.
  const bool is_storage = type.is_librarys && type.name.starts_with("__aligned_");
  dwarf::for_each_child(entry, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    const bool is_part = is_storage ? tag == DW_TAG_template_type_parameter
                                    : tag == DW_TAG_member || tag == DW_TAG_inheritance;
    const std::optional<std::size_t> offset = is_part ? offset_of(child) : std::nullopt;
    const data_type* const held = offset ? declared_type(child) : nullptr;
    if (held == nullptr || (held->kind == form::record && held->members.empty())) return;
    const char* const given = dwarf_diename(&child);
    const std::string name = given != nullptr ? given : "";
    Dwarf_Die written = *dwarf::type_of(child);
    type.members.push_back({name, step_for(name, type, is_wrapper), *offset, held,
                            dwarf_tag(&written) == DW_TAG_const_type});
    type.has_pointers = type.has_pointers || held->has_pointers;
    type.is_open = held->is_open && !held->is_librarys;
  });
}

const data_type* read_array(Dwarf_Die& entry) {
  std::vector<std::size_t> lengths;
  dwarf::for_each_child(entry, [&](Dwarf_Die& range) {
    if (dwarf_tag(&range) != DW_TAG_subrange_type) return;
    lengths.push_back(dwarf_hasattr(&range, DW_AT_upper_bound) != 0
                          ? dwarf::number_of(range, DW_AT_upper_bound) + 1
                          : dwarf::number_of(range, DW_AT_count));
  });
  const data_type* type = declared_type(entry);
  for (; type != nullptr && !lengths.empty(); lengths.pop_back()) {
    type = &known_types().all.emplace_back(data_type{.kind = form::array,
                                                     .name = type->name,
                                                     .size = type->size * lengths.back(),
                                                     .is_open = lengths.back() <= 1,
                                                     .has_pointers = type->has_pointers,
                                                     .element = type});
  }
  return type;
}

// `alias` is the name of a typedef, by which C calls many a structure.
const data_type* read_new_type(Dwarf_Die& entry, const char* alias) {
  const int tag = dwarf_tag(&entry);
  if (tag == DW_TAG_array_type) return read_array(entry);
  if (tag == DW_TAG_subroutine_type) return nullptr;
  if (dwarf_hasattr(&entry, DW_AT_declaration) != 0)
    return read_type(dwarf::find_definition(entry));
  const char* const given = dwarf_diename(&entry) != nullptr ? dwarf_diename(&entry) : alias;
  data_type type{.name = std::string(dwarf::without_template_arguments(given)),
                 .size = dwarf::number_of(entry, DW_AT_byte_size)};
  if (dwarf::is_record(tag)) {
    type.kind = form::record;
    type.is_union = tag == DW_TAG_union_type;
    type.owns_array = given != nullptr && std::string_view(given).find("[]") != std::string::npos;
    read_members(entry, type);
  } else if (tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
             tag == DW_TAG_rvalue_reference_type) {
    type = {.kind = form::pointer,
            .name = "pointer",
            .size = sizeof(void*),
            .is_reference = tag != DW_TAG_pointer_type,
            .has_pointers = true,
            .target_entry = dwarf::type_of(entry)};
  } else if (tag == DW_TAG_base_type) {
    if (dwarf::number_of(entry, DW_AT_encoding) == DW_ATE_boolean) type.kind = form::boolean;
    // Compilers spell "unsigned long" in different ways.
    if (type.name.find("long") != type.name.npos) type.name = "long";
    if (type.name.find("short") != type.name.npos) type.name = "short";
    type.name.erase(0, type.name.rfind(' ') + 1);
  }
  return &known_types().all.emplace_back(std::move(type));
}

const data_type* read_type(std::optional<Dwarf_Die> entry) {
  const char* alias = nullptr;
  for (; entry; entry = dwarf::type_of(*entry)) {
    const int tag = dwarf_tag(&*entry);
    if (tag == DW_TAG_typedef) {
      alias = dwarf_diename(&*entry);
    } else if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
               tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type) {
      break;
    }
  }
  if (!entry) return nullptr;
  auto& by_entry = known_types().by_entry;
  if (const auto [known, is_new] = by_entry.try_emplace(entry->addr); !is_new) return known->second;
  const data_type* const type = read_new_type(*entry, alias);
  return by_entry[entry->addr] = type;
}

const data_member* member_holding(const data_type& record, std::size_t offset) {
  const data_member* found = nullptr;
  for (const data_member& each : record.members) {
    if (offset - each.offset >= each.type->size) continue;
    // A member may lie in the padding of the one before it.
    if (found == nullptr || each.offset > found->offset) found = &each;
  }
  const bool is_in_tail = record.is_open && offset >= record.members.back().offset;
  return found == nullptr && is_in_tail ? &record.members.back() : found;
}

}  // namespace

const data_type* data_type::target() const { return read_type(target_entry); }

const data_type* declared_type(Dwarf_Die entry) { return read_type(dwarf::type_of(entry)); }

path_in_object path_to(const data_type& whole, std::size_t offset, wanted_part wanted) {
  path_in_object path{"", &whole};
  bool is_complete = false;  // the rest only finds the leaf
  for (;;) {
    const data_type& type = *path.leaf;
    if (type.kind == form::array && type.element->size != 0) {
      if (!is_complete) path.text += fmt::format("[{}]", offset / type.element->size);
      offset %= type.element->size;
      path.leaf = type.element;
      continue;
    }
    const data_member* const member = member_holding(type, offset);
    if (member == nullptr) break;
    if (offset == 0) {
      const bool is_whole = wanted.is_pointed_to
                                ? wanted.size == 0 || wanted.size >= type.size
                                : wanted.size > member->type->size && wanted.size >= type.size;
      is_complete = is_complete || type.is_shared_value() || (is_whole && !type.is_librarys);
    }
    // The bytes of a mutex, say, are no array to its user.
    is_complete = is_complete ||
                  (type.is_librarys && member->type->kind == form::array && type.name != "array");
    if (!is_complete) path.text += member->step;
    offset -= member->offset;
    path.leaf = member->type;
  }
  if (!is_complete && offset != 0) path.text += fmt::format("+{}", offset);
  return path;
}

}  // namespace fencepost::detail::names
