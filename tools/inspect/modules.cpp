#include "modules.hpp"

#include <cstring>
#include <new>
#include <vector>

#include <fencepost/inspection.hpp>

#include "reader/table.hpp"

namespace fencepost::inspect {
namespace {

// The standard search takes long, and may ask a debuginfod server.
int no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*,
                  GElf_Word, char**) {
  return -1;
}

// libdwfl checks where a name starts, but a damaged module may end before the name does.
bool names_anchor(const char* name, Elf* module) {
  std::size_t size = 0;
  const char* image = elf_rawfile(module, &size);
  const auto offset =
      reinterpret_cast<std::uintptr_t>(name) - reinterpret_cast<std::uintptr_t>(image);
  const std::size_t length = inspection::symbol.size();
  if (offset < size && size - offset <= length) return false;
  return std::strncmp(name, inspection::symbol.data(), length) == 0 && name[length] == '\0';
}

std::optional<std::uint64_t> anchor_in(Dwfl_Module* module) {
  const int count = dwfl_module_getsymtab(module);
  for (int index = 0; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    Elf* file = nullptr;
    const char* name =
        dwfl_module_getsym_info(module, index, &symbol, &address, nullptr, &file, nullptr);
    if (name != nullptr && symbol.st_shndx != SHN_UNDEF && names_anchor(name, file)) {
      return address;
    }
  }
  return std::nullopt;
}

}  // namespace

module_list::module_list(file_finder find_file)
    : callbacks_{find_file, no_debug_file, nullptr, nullptr},
      session_(dwfl_begin(&callbacks_), dwfl_end) {
  if (!session_) throw std::bad_alloc();
}

std::optional<std::uint64_t> module_list::find_anchor(memory_source& memory, void* for_finder) {
  dwfl_report_end(get(), nullptr, nullptr);
  std::vector<Dwfl_Module*> modules;
  const auto collect = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* all) -> int {
    static_cast<std::vector<Dwfl_Module*>*>(all)->push_back(module);
    return DWARF_CB_OK;
  };
  dwfl_getmodules(get(), collect, &modules, 0);

  std::optional<std::uint64_t> unpublished;
  for (Dwfl_Module* module : modules) {
    void** user_data = nullptr;
    dwfl_module_info(module, &user_data, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    *user_data = for_finder;
    // Each module that includes the header has a copy, and the dynamic linker uses only one.
    const std::optional<std::uint64_t> anchor = anchor_in(module);
    if (!anchor) continue;
    try {
      if (is_published(memory, *anchor)) return anchor;
    } catch (const inspect_error&) {
      // An unused copy is missing from a core. If no other is published, its error comes again.
    }
    if (!unpublished) unpublished = anchor;
  }
  return unpublished;
}

}  // namespace fencepost::inspect
