#include "platform/runtime_libraries.hpp"

#include <fmt/format.h>
#include <sys/auxv.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "platform/c_library.hpp"
#include "platform/elf/dynamic_section.hpp"

extern "C" const char __start_fencepost_text[];
extern "C" const char __stop_fencepost_text[];

namespace fencepost::detail::platform {
namespace {

struct known_library {
  loaded_object object;
  library_kind kind;

  bool holds(std::uintptr_t address) const {
    return std::ranges::any_of(object.constant, [&](auto range) { return range.holds(address); });
  }
  bool needs(const known_library& other) const {
    return std::ranges::count(object.needs, other.object.file_name()) != 0;
  }
};

bool is_valgrinds(const loaded_object& object) {
  return object.file_name().starts_with("vgpreload_") &&
         object.path.find("/valgrind/") != std::string_view::npos;
}

library_kind kind_by_contents(const known_library& library) {
  if (library.object.path.empty()) return library_kind::users;
  if (library.holds(getauxval(AT_SYSINFO_EHDR)) || is_valgrinds(library.object)) {
    return library_kind::c_runtime;
  }
  const dynamic_section tables(library.object);
  for (const std::string_view version : tables.versions()) {
    if (version == "GLIBCXX_3.4") return library_kind::cxx_runtime;
    if (version.starts_with("GLIBC_2.") || version == "GCC_3.0") return library_kind::c_runtime;
  }
  // The function alone would not do, since a library of the user's may hold a copy of one of these.
  const auto is = [&](std::string_view soname, auto* function) {
    return tables.soname().starts_with(soname) &&
           library.holds(reinterpret_cast<std::uintptr_t>(function));
  };
  std::string (*const format)(fmt::string_view, fmt::format_args) = &fmt::vformat;
  if (is("libfmt.so.", format)) return library_kind::cxx_runtime;
  static constexpr std::pair<std::string_view, const char*> marks[]{
      {"libZydis.so.", "ZydisDecoderInit"},
      {"libdw.so.", "dwarf_next_cfi"},
      {"libelf.so.", "elf_version"},
      {"libboost_context.so.", "make_fcontext"}};
  for (const auto& [soname, function] : marks) {
    if (tables.soname().starts_with(soname) && is(soname, next_symbol(function))) {
      return library_kind::checkers;
    }
  }
  return library_kind::users;
}

// A library such as zlib is the checker's if only the checker's libraries need it.
void add_indirect_libraries(std::vector<known_library>& all) {
  for (known_library& library : all) {
    const auto is_needed_by = [&](library_kind kind) {
      return std::ranges::any_of(
          all, [&](const auto& other) { return other.kind == kind && other.needs(library); });
    };
    if (library.kind == library_kind::users && is_needed_by(library_kind::checkers) &&
        !is_needed_by(library_kind::users)) {
      library.kind = library_kind::checkers;
    }
  }
}

const std::vector<known_library>& runtime_libraries() {
  static constinit std::vector<known_library>* known = nullptr;
  if (known != nullptr) return *known;
  known = new std::vector<known_library>();
  for (loaded_object& object : loaded_objects()) {
    known_library& added = known->emplace_back(known_library{std::move(object), {}});
    added.kind = kind_by_contents(added);
  }
  add_indirect_libraries(*known);
  std::erase_if(*known, [](const auto& each) { return each.kind == library_kind::users; });
  return *known;
}

}  // namespace

library_kind kind_of(const loaded_object& object) {
  return object.code.empty() ? library_kind::users : owner_of_code(object.code.front().start);
}

library_kind owner_of_code(std::uintptr_t address) {
  for (const known_library& library : runtime_libraries()) {
    if (library.holds(address)) return library.kind;
  }
  return library_kind::users;
}

address_range checker_code() {
  const auto start = reinterpret_cast<std::uintptr_t>(__start_fencepost_text);
  return {start, reinterpret_cast<std::uintptr_t>(__stop_fencepost_text) - start};
}

bool runs_under_valgrind() {
  return std::ranges::any_of(runtime_libraries(), is_valgrinds, &known_library::object);
}

}  // namespace fencepost::detail::platform
