#include "platform/imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "platform/elf/dynamic_section.hpp"
#include "platform/pages.hpp"
#include "platform/runtime_libraries.hpp"

namespace fencepost::detail::platform {
namespace {

bool holds_code_at(const loaded_object& object, std::uintptr_t address) {
  return std::ranges::any_of(object.code, [&](address_range code) { return code.holds(address); });
}

// What the loader would bind the symbol to.
std::uintptr_t look_up_import(const loaded_object& importer, const char* name,
                              const char* version) {
  // A program at a fixed address offers its own slot for a function whose address it takes.
  void* const scope = importer.path.empty() ? RTLD_NEXT : RTLD_DEFAULT;
  const auto newest = reinterpret_cast<std::uintptr_t>(dlsym(scope, name));
  // dlvsym passes over a definition that has no version, which the loader would take.
  if (version == nullptr || (newest != 0 && owner_of_code(newest) == library_kind::users)) {
    return newest;
  }
  return reinterpret_cast<std::uintptr_t>(dlvsym(scope, name, version));
}

bool may_import_function(const dynamic_section& tables, const Elf64_Rela& relocation) {
  const auto kind = ELF64_R_TYPE(relocation.r_info);
  const std::size_t index = ELF64_R_SYM(relocation.r_info);
  if (index == 0 || relocation.r_addend != 0 ||
      (kind != R_X86_64_JUMP_SLOT && kind != R_X86_64_GLOB_DAT && kind != R_X86_64_64)) {
    return false;
  }
  const Elf64_Sym& symbol = tables.symbol(index);
  if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT) return false;
  // An object's own C function may lose to one of the same name. Its thousands of C++ functions
  // could lose only to other copies of themselves. But programs call a memory resource through the
  // library's own table of virtual functions.
  const std::string_view name = tables.name_of(index);
  return symbol.st_shndx == SHN_UNDEF || !name.starts_with("_Z") || name.starts_with("_ZNSt3pmr");
}

void protect_range(address_range range, int protection) {
  const std::uintptr_t first = range.start & ~(page_size() - 1);
  if (mprotect(reinterpret_cast<void*>(first), range.start + range.size - first, protection) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot watch calls of the libraries");
  }
}

// Applies to each read-only segment that holds one of the slots.
void set_slots_writable(const loaded_object& object, std::span<const function_import> imports,
                        bool writable) {
  for (const Elf64_Phdr& segment : segments_of(object)) {
    address_range range{object.bias + segment.p_vaddr, segment.p_memsz};
    if (segment.p_type == PT_GNU_RELRO) {
      // The loader leaves its last page writable, unless the segment fills it.
      range.size -= std::min(range.size, (range.start + range.size) % page_size());
    } else if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) {
      continue;
    }
    if (std::ranges::any_of(imports, [&](const auto& each) { return range.holds(each.slot); })) {
      protect_range(range, PROT_READ | (writable ? PROT_WRITE : 0) |
                               ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0));
    }
  }
}

}  // namespace

std::vector<function_import> function_imports(const loaded_object& object) {
  const dynamic_section tables(object);
  std::vector<function_import> found;
  for (const auto relocations : {tables.data_relocations(), tables.call_relocations()}) {
    for (const Elf64_Rela& relocation : relocations) {
      if (!may_import_function(tables, relocation)) continue;
      const std::size_t index = ELF64_R_SYM(relocation.r_info);
      const char* const name = tables.name_of(index);
      const char* const version = tables.version_needed(index);
      const std::uintptr_t slot = object.bias + relocation.r_offset;
      std::uintptr_t target = 0;
      std::memcpy(&target, reinterpret_cast<const void*>(slot), sizeof target);
      // Until its first call, the slot leads back into the object.
      if (ELF64_R_TYPE(relocation.r_info) == R_X86_64_JUMP_SLOT && holds_code_at(object, target) &&
          !checker_code().holds(target)) {
        target = look_up_import(object, name, version);
      }
      if (target != 0) found.push_back({name, version != nullptr ? version : "", slot, target});
    }
  }
  // A weak symbol that has no definition must not leave an error for the program to find.
  dlerror();
  return found;
}

void rebind(const loaded_object& object, std::span<const function_import> imports) {
  set_slots_writable(object, imports, true);
  for (const function_import& each : imports) {
    std::memcpy(reinterpret_cast<void*>(each.slot), &each.target, sizeof each.target);
  }
  set_slots_writable(object, imports, false);
}

std::uint64_t loader_generation() {
  std::uint64_t changes = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        *static_cast<std::uint64_t*>(data) = info->dlpi_adds + info->dlpi_subs;
        return 1;
      },
      &changes);
  return changes;
}

}  // namespace fencepost::detail::platform
