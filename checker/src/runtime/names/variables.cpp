#include "runtime/names/variables.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <unordered_map>

#include "runtime/arena.hpp"
#include "runtime/debug_info.hpp"
#include "runtime/model_memory.hpp"
#include "runtime/symbols.hpp"

namespace fencepost::detail::names {
namespace {

using expression = std::span<const Dwarf_Op>;

struct code_variables {
  expression frame_base;
  std::vector<std::pair<variable, expression>> in_scope;
};

expression expression_at(Dwarf_Die& entry, unsigned name, Dwarf_Addr code) {
  Dwarf_Attribute attribute;
  Dwarf_Op* first = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&entry, name, &attribute) == nullptr ||
      dwarf_getlocation_addr(&attribute, code, &first, &count, 1) != 1) {
    return {};
  }
  return {first, count};
}

bool has_lambda_capturing(Dwarf_Die scope, std::string_view name) {
  bool found = false;
  dwarf::for_each_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    const char* const given = dwarf_diename(&child);
    if (tag == DW_TAG_member && given != nullptr) {
      const std::string_view member = given;
      found = found || member == name || (member.starts_with("__") && member.substr(2) == name);
    } else if (tag == DW_TAG_lexical_block ||
               (dwarf::is_record(tag) && dwarf::without_template_arguments(given).empty())) {
      found = found || has_lambda_capturing(child, name);
    }
  });
  return found;
}

// The entry that holds a function's types, which an inlined copy does not repeat.
Dwarf_Die origin_of(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  dwarf_formref_die(dwarf_attr(&function, DW_AT_abstract_origin, &attribute), &function);
  return function;
}

void add_scope(Dwarf_Die scope, Dwarf_Die function, const code_frame& reached, Dwarf_Addr code,
               code_variables& found) {
  dwarf::for_each_child(scope, [&](Dwarf_Die& child) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_lexical_block && dwarf_haspc(&child, code) > 0) {
      add_scope(child, function, reached, code, found);
    }
    if (tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) return;
    const char* const name = dwarf::text_of(child, DW_AT_name);
    const expression where = expression_at(child, DW_AT_location, code);
    const data_type* const type =
        name != nullptr && !where.empty() ? declared_type(child) : nullptr;
    if (type == nullptr) return;
    variable declared{.name = name, .type = type};
    declared.is_users = !is_library_file(reached.file) && !declared.name.starts_with("__");
    declared.is_initialised =
        tag == DW_TAG_formal_parameter ||
        static_cast<int>(dwarf::number_of(child, DW_AT_decl_line)) < reached.line;
    declared.is_captured = declared.is_users && type->kind == data_type::form::pointer &&
                           declared.name != "this" &&
                           has_lambda_capturing(origin_of(function), declared.name);
    found.in_scope.emplace_back(std::move(declared), where);
  });
}

const code_variables& variables_at(std::uintptr_t return_address) {
  static constinit std::unordered_map<std::uintptr_t, code_variables>* known = nullptr;
  if (known == nullptr) known = new std::unordered_map<std::uintptr_t, code_variables>();
  const auto [entry, is_new] = known->try_emplace(return_address);
  code_variables& found = entry->second;
  if (!is_new || describe({nullptr, return_address}).file.empty()) return found;
  dwarf::active_functions active = dwarf::functions_at(return_address - 1);
  const std::vector<code_frame> lines = frames_at(return_address - 1);
  if (active.entries.size() != lines.size()) return found;
  const Dwarf_Addr code = return_address - 1 - active.bias;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    Dwarf_Die& function = active.entries[i];
    if (i == 0) found.frame_base = expression_at(function, DW_AT_frame_base, code);
    add_scope(function, function, lines[lines.size() - 1 - i], code, found);
  }
  return found;
}

struct evaluated {
  std::uintptr_t bits;
  bool is_address;  // of the variable, and else its value
};

// Knows what compilers write for variables in memory, and for pointers in registers.
std::optional<evaluated> evaluate(expression steps, const platform::stack_frame& frame,
                                  std::optional<std::uintptr_t> frame_base) {
  std::optional<std::uintptr_t> top;
  bool is_address = true;
  const auto plus = [](std::optional<std::uintptr_t> base, Dwarf_Word offset) {
    return base ? std::optional(*base + offset) : std::nullopt;
  };
  for (const Dwarf_Op& step : steps) {
    const bool is_first = &step == steps.data();
    if (is_first && step.atom == DW_OP_call_frame_cfa) {
      top = frame.canonical_address;
    } else if (is_first && step.atom == DW_OP_fbreg) {
      top = plus(frame_base, step.number);
    } else if (is_first && step.atom >= DW_OP_breg0 && step.atom <= DW_OP_breg31) {
      top = plus(frame.value_in(step.atom - DW_OP_breg0), step.number);
    } else if (is_first && step.atom >= DW_OP_reg0 && step.atom <= DW_OP_reg31) {
      top = frame.value_in(step.atom - DW_OP_reg0);
      is_address = false;
    } else if (step.atom == DW_OP_plus_uconst) {
      top = plus(top, step.number);
    } else if (top && step.atom == DW_OP_deref) {
      top = word_at(*top);
    } else if (step.atom == DW_OP_stack_value) {
      is_address = false;
    } else {
      return std::nullopt;
    }
  }
  return top ? std::optional(evaluated{*top, is_address}) : std::nullopt;
}

std::map<std::size_t, std::uintptr_t> words_in(expression steps, const platform::stack_frame& frame,
                                               std::optional<std::uintptr_t> frame_base) {
  std::map<std::size_t, std::uintptr_t> words;
  for (std::size_t offset = 0; !steps.empty();) {
    const auto end = std::ranges::find(steps, DW_OP_piece, &Dwarf_Op::atom);
    if (const auto piece = evaluate({steps.begin(), end}, frame, frame_base)) {
      words[offset] = piece->is_address ? word_at(piece->bits).value_or(0) : piece->bits;
    }
    if (end == steps.end()) break;
    offset += end->number;
    steps = {end + 1, steps.end()};
  }
  return words;
}

}  // namespace

void add_variables(const platform::stack_frame& frame, std::vector<variable>& found) {
  const code_variables& declared = variables_at(frame.return_address);
  const std::optional<evaluated> base = evaluate(declared.frame_base, frame, std::nullopt);
  const auto frame_base = base ? std::optional(base->bits) : std::nullopt;
  for (const auto& [each, where] : declared.in_scope) {
    const auto placed = evaluate(where, frame, frame_base);
    const bool is_pointer = each.type->kind == data_type::form::pointer;
    if (!placed || (!placed->is_address && !is_pointer)) {
      if (!is_pointer && each.type->has_pointers)
        found.emplace_back(each).words = words_in(where, frame, frame_base);
      continue;
    }
    variable& added = found.emplace_back(each);
    if (placed->is_address) added.address = placed->bits;
    if (is_pointer) added.value = placed->is_address ? word_at(placed->bits) : placed->bits;
  }
}

std::optional<variable> variable_of(const dwarf::static_variable& global, std::uintptr_t storage) {
  Dwarf_Die entry = global.entry;
  const char* const name = dwarf::text_of(entry, DW_AT_name);
  const data_type* const type = declared_type(entry);
  if (name == nullptr || type == nullptr) return std::nullopt;
  return variable{.name = global.owner.empty() ? name : global.owner + "::" + name,
                  .type = type,
                  .address = global.start + storage};
}

std::optional<std::uintptr_t> word_at(std::uintptr_t address) {
  const auto* const bytes = reinterpret_cast<const void*>(address);
  std::uintptr_t word = 0;
  if (address % sizeof word != 0 ||
      (model_memory::block_around(bytes).size == 0 && !model_memory::is_stack(bytes))) {
    return std::nullopt;
  }
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace fencepost::detail::names
