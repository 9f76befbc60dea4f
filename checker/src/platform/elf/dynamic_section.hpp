// The tables through which the loader links a loaded object.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "platform/loaded_objects.hpp"

namespace fencepost::detail::platform {

class dynamic_section {
 public:
  explicit dynamic_section(const loaded_object& object);

  std::string_view soname() const;
  // The symbol versions that the object defines, such as GLIBC_2.2.5.
  std::vector<std::string_view> versions() const;

  std::span<const Elf64_Rela> data_relocations() const;
  std::span<const Elf64_Rela> call_relocations() const;

  const Elf64_Sym& symbol(std::size_t index) const { return table<Elf64_Sym>(DT_SYMTAB)[index]; }
  const char* name_of(std::size_t index) const { return text(symbol(index).st_name); }
  // Null if the object asks for no particular version of the symbol.
  const char* version_needed(std::size_t index) const;

 private:
  std::uintptr_t value(Elf64_Sxword tag) const;
  const char* text(std::size_t offset) const { return table<char>(DT_STRTAB) + offset; }

  template <class T>
  const T* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = value(tag);
    if (address == 0) return nullptr;
    // The loader relocates only some of these addresses, and only where the section is writable.
    return reinterpret_cast<const T*>(address < bias_ ? address + bias_ : address);
  }

  const Elf64_Dyn* entries_ = nullptr;
  std::uintptr_t bias_;
};

inline std::span<const Elf64_Phdr> segments_of(const loaded_object& object) {
  return {reinterpret_cast<const Elf64_Phdr*>(object.program_headers.data()),
          object.program_headers.size() / sizeof(Elf64_Phdr)};
}

}  // namespace fencepost::detail::platform
