// The smallest core file that leads to a table: one library, its one symbol, and the table's bytes.
#pragma once

#include <elf.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

namespace inspect_test {

template <class Value>
std::string bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

struct elf_start {
  Elf64_Ehdr header;
  std::array<Elf64_Phdr, 2> segments{};

  explicit elf_start(Elf64_Half type) : header{} {
    std::memcpy(header.e_ident, ELFMAG, SELFMAG);
    header.e_ident[EI_CLASS] = ELFCLASS64;
    header.e_ident[EI_DATA] = ELFDATA2LSB;
    header.e_ident[EI_VERSION] = EV_CURRENT;
    header.e_type = type;
    header.e_machine = EM_X86_64;
    header.e_version = EV_CURRENT;
    header.e_phoff = header.e_ehsize = sizeof(Elf64_Ehdr);
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = 2;
  }
};

inline Elf64_Phdr segment(Elf64_Word type, Elf64_Off offset, Elf64_Addr address, Elf64_Xword size) {
  return {type, PF_R, offset, address, 0, size, size, 8};
}

inline constexpr std::uint64_t library_address = 0x10000;
inline constexpr std::uint64_t table_address = 0x20000;

// A shared library that lies wholly in memory, and defines one symbol.
struct library {
  elf_start start{ET_DYN};
  std::array<Elf64_Dyn, 6> dynamic{{{DT_HASH, {offsetof(library, hash)}},
                                    {DT_SYMTAB, {offsetof(library, symbols)}},
                                    {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                    {DT_STRTAB, {offsetof(library, names)}},
                                    {DT_STRSZ, {sizeof names}}}};
  std::array<Elf64_Word, 6> hash{1, 2, 1};
  std::array<Elf64_Sym, 2> symbols{
      {{}, {1, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), 0, 1, table_address - library_address, 32}}};
  std::array<char, 24> names{"\0fencepost_inspection"};
};

inline std::string core_image(library module, const std::string& table) {
  constexpr std::size_t dynamic = offsetof(library, dynamic);
  module.start.segments = {segment(PT_LOAD, 0, 0, sizeof module),
                           segment(PT_DYNAMIC, dynamic, dynamic, sizeof module.dynamic)};
  elf_start core(ET_CORE);
  core.segments = {segment(PT_LOAD, sizeof core, library_address, sizeof module),
                   segment(PT_LOAD, sizeof core + sizeof module, table_address, table.size())};
  return bytes_of(core) + bytes_of(module) + table;
}

}  // namespace inspect_test
