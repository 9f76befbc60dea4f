#include "runtime/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <memory>
#include <string_view>
#include <utility>

#include "platform/loaded_objects.hpp"
#include "runtime/dwarf.hpp"

namespace fencepost::detail {
namespace {

template <class Value>
struct code_range {
  Dwarf_Addr start;
  Dwarf_Addr end;
  Value value;
};

template <class Value>
void add_ranges(std::vector<code_range<Value>>& ranges, Dwarf_Die& die, const Value& value) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // The linker puts the functions that it discards at 0.
    if (start != 0 && start < end) ranges.push_back({start, end, value});
  }
}

// Of sorted ranges that are apart or the same.
template <class Value>
const Value* find_in(const std::vector<code_range<Value>>& ranges, Dwarf_Addr address) {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &code_range<Value>::start);
  return after != ranges.begin() && address < after[-1].end ? &after[-1].value : nullptr;
}

using dwarf::declaration_of;
using dwarf::for_each_child;
using dwarf::number_of;
using dwarf::static_variable;
using dwarf::text_of;
using dwarf::without_template_arguments;

// Of the last that begins at or before `start`.
const static_variable* static_before(const std::vector<static_variable>& all, std::uintptr_t start,
                                     bool is_thread_local) {
  auto found = std::ranges::upper_bound(all, start, {}, &static_variable::start);
  while (found != all.begin()) {
    if ((--found)->is_thread_local == is_thread_local) return &*found;
  }
  return nullptr;
}

// libdw's own search for the scopes at an address walks the whole unit each time.
class compilation_unit {
 public:
  // With -gsplit-dwarf, the line table and the functions are in two files.
  compilation_unit(Dwarf_Die lines, Dwarf_Die scopes, Dwarf_Addr bias)
      : lines_(lines), scopes_(scopes), bias_(bias) {}

  void read() {
    if (std::exchange(is_read_, true)) return;
    add_scopes_in(scopes_, no_scope);
    std::ranges::sort(functions_, {}, &code_range<Dwarf_Die>::start);
    dwarf_getsrcfiles(&lines_, &files_, nullptr);
  }

  // Outermost first.
  std::vector<Dwarf_Die> calls_at(Dwarf_Addr address) {
    read();
    std::vector<Dwarf_Die> calls;
    if (const Dwarf_Die* function = find_in(functions_, address))
      add_calls(*function, address, calls);
    return calls;
  }

  const std::vector<static_variable>& statics() {
    read();
    for (Dwarf_Die& each : std::exchange(variables_, {})) add_static(each);
    if (!std::exchange(has_statics_, true))
      std::ranges::sort(statics_, {}, &static_variable::start);
    return statics_;
  }

  bool is_unit_of(const Dwarf_Die& die) const { return die.cu == scopes_.cu; }

  // With template arguments, and so only for comparing.
  std::string qualified_name(Dwarf_Die die) {
    read();
    std::string name;
    for (std::size_t outer = 0; outer != no_scope;) {
      const char* const part = dwarf_diename(&die);
      name.insert(0, std::string("::") + (part != nullptr ? part : ""));
      outer = scope_around(die = declaration_of(die));
      if (outer != no_scope) die = named_[outer].die;
    }
    return name;
  }

  std::optional<Dwarf_Die> class_called(std::string_view name, const std::string& qualified) {
    read();
    if (!std::exchange(has_classes_, true)) {
      for (scope& each : named_) {
        if (!dwarf::is_record(dwarf_tag(&each.die)) ||
            dwarf_hasattr(&each.die, DW_AT_declaration) != 0) {
          continue;
        }
        if (const char* const given = dwarf_diename(&each.die)) classes_.emplace(given, each.die);
      }
    }
    for (auto [each, end] = classes_.equal_range(name); each != end; ++each) {
      if (qualified_name(each->second) == qualified) return each->second;
    }
    return std::nullopt;
  }

  std::vector<code_frame> frames_at(Dwarf_Addr address) {
    read();
    Dwarf_Line* const row = dwarf_getsrc_die(&lines_, address);
    code_frame inner{path_of(dwarf_linesrc(row, nullptr, nullptr)), 0, "", "", ""};
    dwarf_lineno(row, &inner.line);
    std::vector<Dwarf_Die> calls = calls_at(address);
    if (calls.empty()) return {inner};
    std::vector<code_frame> frames;
    for (; !calls.empty(); calls.pop_back()) {
      Dwarf_Die& call = calls.back();
      name_function(call, frames.emplace_back(inner));
      inner.file =
          path_of(dwarf_filesrc(files_, number_of(call, DW_AT_call_file), nullptr, nullptr));
      inner.line = static_cast<int>(number_of(call, DW_AT_call_line));
    }
    return frames;
  }

 private:
  static constexpr std::size_t no_scope = SIZE_MAX;

  struct scope {
    Dwarf_Die die;
    std::size_t outer;
  };

  std::string path_of(const char* file) {
    if (file == nullptr) return "";
    const char* const directory = text_of(lines_, DW_AT_comp_dir);
    return *file == '/' || directory == nullptr ? file : std::string(directory) + '/' + file;
  }

  void add_scopes_in(Dwarf_Die& parent, std::size_t outer) {
    for_each_child(parent, [&](Dwarf_Die& child) {
      switch (dwarf_tag(&child)) {
        case DW_TAG_subprogram:
          add_ranges(functions_, child, child);
          [[fallthrough]];
        case DW_TAG_namespace:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
          named_.push_back({child, outer});
          return add_scopes_in(child, named_.size() - 1);
        case DW_TAG_lexical_block:
          return add_scopes_in(child, outer);
        case DW_TAG_variable:
          if (dwarf_hasattr(&child, DW_AT_location) != 0) variables_.push_back(child);
          return;
        default:
          return;
      }
    });
  }

  void add_static(Dwarf_Die& variable) {
    Dwarf_Attribute where;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    dwarf_attr(&variable, DW_AT_location, &where);
    if (dwarf_getlocation(&where, &steps, &count) != 0 || count == 0) return;
    const unsigned last = steps[count - 1].atom;
    const bool is_thread_local =
        count == 2 && (last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address);
    const bool is_address =
        last == DW_OP_addr || last == DW_OP_addrx || last == DW_OP_GNU_addr_index;
    if (!is_thread_local && (count != 1 || !is_address)) return;
    Dwarf_Addr start = steps->number;
    if (Dwarf_Attribute indexed; dwarf_getlocation_attr(&where, steps, &indexed) == 0 &&
                                 dwarf_formaddr(&indexed, &start) != 0) {
      dwarf_formudata(&indexed, &start);
    }
    if (start == 0 && !is_thread_local) return;
    statics_.push_back({variable, is_thread_local ? start : start + bias_, is_thread_local,
                        class_holding(declaration_of(variable))});
  }

  // Entries lie in the order of the file, so it is among the scopes around the last one before it.
  std::string class_holding(const Dwarf_Die& member) {
    const auto after = std::ranges::upper_bound(named_, member.addr, {},
                                                [](const scope& each) { return each.die.addr; });
    std::size_t index = static_cast<std::size_t>(after - named_.begin()) - 1;
    for (; index != no_scope; index = named_[index].outer) {
      Dwarf_Die& holder = named_[index].die;
      if (!dwarf::is_record(dwarf_tag(&holder))) continue;
      bool holds = false;
      for_each_child(holder, [&](Dwarf_Die& child) { holds = holds || child.addr == member.addr; });
      if (holds) return std::string(without_template_arguments(dwarf_diename(&holder)));
    }
    return "";
  }

  // Outermost first.
  static void add_calls(Dwarf_Die holder, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
    if (dwarf_tag(&holder) != DW_TAG_lexical_block) calls.push_back(holder);
    bool is_found = false;
    for_each_child(holder, [&](Dwarf_Die& child) {
      const int tag = dwarf_tag(&child);
      if (is_found || (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block)) return;
      is_found = dwarf_haspc(&child, address) > 0;
      if (is_found) add_calls(child, address, calls);
    });
  }

  std::size_t scope_around(const Dwarf_Die& die) const {
    const auto found = std::ranges::lower_bound(named_, die.addr, {},
                                                [](const scope& each) { return each.die.addr; });
    return found != named_.end() && found->die.addr == die.addr ? found->outer : no_scope;
  }

  void name_function(Dwarf_Die& function, code_frame& frame) const {
    for (const unsigned name : {DW_AT_name, DW_AT_MIPS_linkage_name, DW_AT_linkage_name}) {
      if (const char* symbol = text_of(function, name)) frame.symbol = symbol;
    }
    for (Dwarf_Die part = declaration_of(function);;) {
      const std::string name(without_template_arguments(dwarf_diename(&part)));
      const auto prepend = [&](std::string& to) { to.insert(0, to.empty() ? name : name + "::"); };
      if (!name.empty()) prepend(frame.full_name);
      if (!name.empty() && dwarf_hasattr(&part, DW_AT_export_symbols) == 0) prepend(frame.name);
      const std::size_t outer = scope_around(part);
      if (outer == no_scope) return;
      part = declaration_of(named_[outer].die);
    }
  }

  Dwarf_Die lines_;
  Dwarf_Die scopes_;
  Dwarf_Addr bias_;
  Dwarf_Files* files_ = nullptr;
  bool is_read_ = false;
  bool has_statics_ = false;
  bool has_classes_ = false;
  std::vector<Dwarf_Die> variables_;  // until statics() has picked from them
  std::vector<static_variable> statics_;
  std::multimap<std::string_view, Dwarf_Die> classes_;
  std::vector<code_range<Dwarf_Die>> functions_;
  std::vector<scope> named_;  // in the order of the file
};

class object_info {
 public:
  explicit object_info(const platform::loaded_object& object) {
    // The usual search for a separate file would also ask a server.
    static constinit const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                                    .find_debuginfo = dwfl_build_id_find_debuginfo,
                                                    .section_address = nullptr,
                                                    .debuginfo_path = nullptr};
    Dwfl* const session = dwfl_begin(&callbacks);
    const std::string path(object.path.empty() ? "/proc/self/exe" : object.path);
    module_ = dwfl_report_elf(session, "", path.c_str(), -1, object.bias, true);
    dwfl_report_end(session, nullptr, nullptr);
  }

  compilation_unit* unit_holding(std::uintptr_t address) {
    find_units();
    const std::size_t* const unit = find_in(ranges_, address - bias_);
    return unit != nullptr ? &units_[*unit] : nullptr;
  }

  std::uintptr_t bias() const { return bias_; }

  std::optional<symbol> symbol_holding(std::uintptr_t address) const {
    GElf_Off offset = 0;
    GElf_Sym found;
    const char* const name =
        dwfl_module_addrinfo(module_, address, &offset, &found, nullptr, nullptr, nullptr);
    return name != nullptr && offset < found.st_size
               ? std::optional(symbol{name, offset, GELF_ST_TYPE(found.st_info) == STT_OBJECT})
               : std::nullopt;
  }

  std::vector<compilation_unit>& units() {
    find_units();
    return units_;
  }

 private:
  // Clang writes no table of the units' addresses.
  void find_units() {
    if (std::exchange(has_units_, true)) return;
    Dwarf* const all = dwfl_module_getdwarf(module_, &bias_);
    Dwarf_Die die;
    Dwarf_Die split;
    for (Dwarf_CU* unit = nullptr;
         dwarf_get_units(all, unit, &unit, nullptr, nullptr, &die, &split) == 0;) {
      const char* const name = dwarf_diename(&die);
      if (name != nullptr && is_checkers(name)) continue;
      add_ranges(ranges_, die, units_.size());
      units_.emplace_back(die, dwarf_tag(&split) == DW_TAG_compile_unit ? split : die, bias_);
    }
    std::ranges::stable_sort(ranges_, {}, &code_range<std::size_t>::start);
  }

  // Their lines would tell a user nothing, and they are large.
  static bool is_checkers(std::string_view unit) {
    return unit.find("checker/src/") != unit.npos ||
           unit.find("checker/CMakeFiles/fencepost_") != unit.npos;
  }

  Dwfl_Module* module_;
  Dwarf_Addr bias_ = 0;
  bool has_units_ = false;
  std::vector<compilation_unit> units_;
  std::vector<code_range<std::size_t>> ranges_;
};

std::map<std::uintptr_t, object_info>& known_objects() {
  static constinit std::map<std::uintptr_t, object_info>* known = nullptr;
  if (known == nullptr) known = new std::map<std::uintptr_t, object_info>();
  return *known;
}

object_info* info_holding(std::uintptr_t address) {
  std::map<std::uintptr_t, object_info>* const known = &known_objects();
  const auto file = platform::object_holding(address);
  if (!file) return nullptr;
  if (const auto found = known->find(file->start); found != known->end()) return &found->second;
  for (const platform::loaded_object& object : platform::loaded_objects()) {
    const auto own =
        object.code.empty() ? std::nullopt : platform::object_holding(object.code.front().start);
    if (own && own->start == file->start)
      return &known->try_emplace(file->start, object).first->second;
  }
  return nullptr;
}

}  // namespace

std::vector<code_frame> frames_at(std::uintptr_t address) {
  object_info* const info = info_holding(address);
  compilation_unit* const unit = info != nullptr ? info->unit_holding(address) : nullptr;
  return unit != nullptr ? unit->frames_at(address - info->bias()) : std::vector<code_frame>{};
}

namespace dwarf {

Dwarf_Die declaration_of(Dwarf_Die die) {
  constexpr int most_references = 8;
  Dwarf_Attribute attribute;
  for (int i = 0; i < most_references; ++i) {
    if (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) == nullptr &&
        dwarf_attr(&die, DW_AT_specification, &attribute) == nullptr) {
      break;
    }
    dwarf_formref_die(&attribute, &die);
  }
  return die;
}

std::string_view without_template_arguments(const char* given) {
  const std::string_view name = given != nullptr ? given : "";
  if (name.starts_with('.')) return "";  // g++'s name for what has none
  const bool is_symbolic = name.starts_with("operator<");
  const std::size_t end = is_symbolic ? name.find(" <") : name.find('<');
  return name.substr(0, end);
}

active_functions functions_at(std::uintptr_t address) {
  object_info* const info = info_holding(address);
  compilation_unit* const unit = info != nullptr ? info->unit_holding(address) : nullptr;
  if (unit == nullptr) return {};
  return {unit->calls_at(address - info->bias()), info->bias()};
}

const std::vector<static_variable>* statics_beside(std::uintptr_t code) {
  object_info* const info = info_holding(code);
  compilation_unit* const unit = info != nullptr ? info->unit_holding(code) : nullptr;
  return unit != nullptr ? &unit->statics() : nullptr;
}

const static_variable* find_static(std::uintptr_t in_file, std::uintptr_t start,
                                   bool is_thread_local) {
  object_info* const info = info_holding(in_file);
  if (info == nullptr) return nullptr;
  const static_variable* nearest = nullptr;
  for (compilation_unit& unit : info->units()) {
    const static_variable* const found = static_before(unit.statics(), start, is_thread_local);
    if (found != nullptr && (nearest == nullptr || found->start > nearest->start)) nearest = found;
    if (nearest != nullptr && nearest->start == start) break;
  }
  return nearest;
}

std::optional<Dwarf_Die> find_definition(Dwarf_Die declaration) {
  Dwarf_Attribute signature;
  if (dwarf_formref_die(dwarf_attr(&declaration, DW_AT_signature, &signature), &declaration) !=
      nullptr) {
    return declaration;
  }
  const char* const name = dwarf_diename(&declaration);
  if (name == nullptr || *name == '_') return std::nullopt;
  for (auto& [start, info] : known_objects()) {
    std::vector<compilation_unit>& units = info.units();
    const auto own = std::ranges::find_if(
        units, [&](const compilation_unit& each) { return each.is_unit_of(declaration); });
    if (own == units.end()) continue;
    const std::string qualified = own->qualified_name(declaration);
    // These are described in their own libraries.
    if (qualified.starts_with("::std::") || qualified.starts_with("::testing::")) break;
    for (compilation_unit& unit : units) {
      if (const auto found = unit.class_called(name, qualified)) return found;
    }
  }
  return std::nullopt;
}

}  // namespace dwarf

std::optional<symbol> symbol_holding(std::uintptr_t address) {
  const object_info* const info = info_holding(address);
  return info != nullptr ? info->symbol_holding(address) : std::nullopt;
}

void read_debug_info_ahead(double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  object_info* const program = info_holding(reinterpret_cast<std::uintptr_t>(&info_holding));
  if (program == nullptr) return;
  for (compilation_unit& each : program->units()) {
    if (std::chrono::steady_clock::now() < end) each.read();
  }
}

}  // namespace fencepost::detail
