// seeds table|core: prints a first input for that harness. A real core is mostly stack, where a
// fuzzer would waste its time, so this one holds only a table and the symbol that leads to it.
#include <elf.h>

#include <array>
#include <cstdio>

#include "../table_image.hpp"
#include "questions.hpp"

namespace inspect_fuzz {
namespace {

std::string table_seed() {
  inspect_test::table_image image;
  const std::uint64_t guard = image.words({2});
  image.add_global("offset_mask", image.words({0x3ffffffffff}));
  image.add_global("metadata_mask", image.words({0x3c0000000000}));
  image.add_global("finalizable_mask", image.words({0x200000000000}));
  image.add_global("bad_mask", image.words({0x2c0000000000}), guard);
  image.add_global("weak_bad_mask", image.words({0xc0000000000}), guard);
  image.add_global("phase", image.words({1}), guard, "u32");
  image.add_global("debt", image.words({0xfffb}), 0, "i16");
  image.add_bitmap("starts", image.words({0x4000000000000401, 0, 0, 0x100}), 0x1000, "mark");
  image.add_bitmap("marks", image.words({0xc000000000000001, 0, 0, 0x800, 0}), 0x1000, "tricolour",
                   "starts");
  image.publish();
  // Moves each of the image's pointers to where the harness will put it.
  for (std::size_t offset = 0; offset < image.used(); offset += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &image.bytes()[offset], sizeof word);
    word -= image.anchor();
    if (word < image.used()) image.store(image.anchor() + offset, image_address + word);
  }
  return {image.bytes().data(), image.used()};
}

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

Elf64_Phdr segment(Elf64_Word type, Elf64_Off offset, Elf64_Addr address, Elf64_Xword size) {
  return {type, PF_R, offset, address, 0, size, size, 8};
}

constexpr std::uint64_t library_address = 0x10000;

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
      {{}, {1, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), 0, 1, image_address - library_address, 32}}};
  std::array<char, 24> names{"\0fencepost_inspection"};
};

std::string core_seed() {
  library module;
  constexpr std::size_t dynamic = offsetof(library, dynamic);
  module.start.segments = {segment(PT_LOAD, 0, 0, sizeof module),
                           segment(PT_DYNAMIC, dynamic, dynamic, sizeof module.dynamic)};
  const std::string table = table_seed();
  elf_start core(ET_CORE);
  core.segments = {segment(PT_LOAD, sizeof core, library_address, sizeof module),
                   segment(PT_LOAD, sizeof core + sizeof module, image_address, table.size())};
  return bytes_of(core) + bytes_of(module) + table;
}

}  // namespace
}  // namespace inspect_fuzz

int main(int argc, char** argv) {
  const bool wants_core = argc > 1 && std::string_view(argv[1]) == "core";
  const std::string seed = wants_core ? inspect_fuzz::core_seed() : inspect_fuzz::table_seed();
  return std::fwrite(seed.data(), seed.size(), 1, stdout) == 1 ? 0 : 1;
}
