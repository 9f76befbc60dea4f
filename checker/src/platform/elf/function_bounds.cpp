#include "platform/function_bounds.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "platform/process.hpp"
#include "platform/runtime_libraries.hpp"

namespace fencepost::detail::platform {
namespace {

using elf_file = std::unique_ptr<Elf, decltype(&elf_end)>;

// Null unless the file is the one that was loaded.
elf_file open_if_loaded(const char* path, const loaded_object& object) {
  elf_version(EV_CURRENT);
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {nullptr, elf_end};
  elf_file file(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
  elf_cntl(file.get(), ELF_C_FDREAD);
  close(descriptor);
  std::size_t count = 0;
  const Elf64_Phdr* const headers = elf64_getphdr(file.get());
  if (headers == nullptr || elf_getphdrnum(file.get(), &count) != 0 ||
      !std::ranges::equal(std::as_bytes(std::span(headers, count)), object.program_headers)) {
    file.reset();
  }
  return file;
}

elf_file open_file_of(const loaded_object& object) {
  if (!object.path.empty()) return open_if_loaded(std::string(object.path).c_str(), object);
  if (elf_file file = open_if_loaded(own_program_path, object)) return file;
  // The program was started as an argument of the loader, or there is no /proc.
  return open_if_loaded(reinterpret_cast<const char*>(getauxval(AT_EXECFN)), object);
}

// The section as it is loaded, since its entries give addresses relative to their own.
std::optional<Elf_Data> loaded_eh_frame(Elf* file, std::uintptr_t bias) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(file, &names) != 0) return std::nullopt;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* const name = elf_strptr(file, names, header.sh_name);
    if (name == nullptr || std::string_view(name) != ".eh_frame") continue;
    Elf_Data data{};
    data.d_buf = reinterpret_cast<void*>(bias + header.sh_addr);
    data.d_size = header.sh_size;
    return data;
  }
  return std::nullopt;
}

// Compilers put the letter R, for this encoding, last among those that have data.
std::uint8_t address_encoding(const Dwarf_CIE& common) {
  const std::string_view letters = common.augmentation;
  const bool given = letters.ends_with('R') || letters.ends_with("RS");
  return given ? common.augmentation_data[common.augmentation_data_size - 1]
               : std::uint8_t{DW_EH_PE_absptr};
}

// libdw leaves an entry's first two fields, its start and its size, encoded.
template <class Field>
address_range read_extent(const Dwarf_FDE& entry, bool relative) {
  Field start = 0;
  Field size = 0;
  std::memcpy(&start, entry.start, sizeof start);
  std::memcpy(&size, entry.start + sizeof start, sizeof size);
  // The linker leaves zero for a function that it discarded.
  if (start == 0) return {};
  return {(relative ? reinterpret_cast<std::uintptr_t>(entry.start) : 0) + start,
          static_cast<std::size_t>(size)};
}

std::optional<address_range> extent_of(const Dwarf_FDE& entry, std::uint8_t encoding) {
  const bool relative = (encoding & DW_EH_PE_pcrel) != 0;
  switch (encoding & ~DW_EH_PE_pcrel) {
    case DW_EH_PE_sdata4:
      return read_extent<std::int32_t>(entry, relative);
    case DW_EH_PE_udata4:
      return read_extent<std::uint32_t>(entry, relative);
    case DW_EH_PE_absptr:
    case DW_EH_PE_sdata8:
    case DW_EH_PE_udata8:
      return read_extent<std::uint64_t>(entry, relative);
    default:
      return std::nullopt;
  }
}

[[noreturn]] void throw_unreadable(const loaded_object& object) {
  throw std::runtime_error("cannot read the sections of the file of " +
                           std::string(object.path.empty() ? "the program" : object.path) +
                           ", to find the code that has no hooks");
}

std::vector<address_range> functions_with_unwind_entries(Elf* file, const loaded_object& object) {
  std::optional<Elf_Data> table = loaded_eh_frame(file, object.bias);
  if (!table || table->d_size == 0) return {};
  const auto* const format = reinterpret_cast<const unsigned char*>(elf_getident(file, nullptr));

  std::vector<address_range> functions;
  std::map<Dwarf_Off, std::uint8_t> encodings;
  Dwarf_CFI_Entry entry{};
  for (Dwarf_Off offset = 0, next = 0;; offset = next) {
    const int status = dwarf_next_cfi(format, &*table, true, offset, &next, &entry);
    if (status > 0) return functions;
    if (status < 0) throw_unreadable(object);
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[offset] = address_encoding(entry.cie);
      continue;
    }
    const std::optional<address_range> function =
        extent_of(entry.fde, encodings[entry.fde.CIE_pointer]);
    if (!function) throw_unreadable(object);
    if (function->start != 0) functions.push_back(*function);
  }
}

// Assembly often gives a function no size. Its symbol then marks only where an instruction begins.
void add_functions_with_symbols(Elf_Scn* section, std::uintptr_t bias,
                                std::vector<address_range>& functions) {
  const Elf_Data* const data = elf_getdata(section, nullptr);
  if (data == nullptr) return;
  for (const Elf64_Sym& symbol :
       std::span(static_cast<const Elf64_Sym*>(data->d_buf), data->d_size / sizeof(Elf64_Sym))) {
    const bool exported = ELF64_ST_BIND(symbol.st_info) != STB_LOCAL;
    const auto type = ELF64_ST_TYPE(symbol.st_info);
    if (symbol.st_shndx != SHN_UNDEF && (type == STT_FUNC || (type == STT_NOTYPE && exported))) {
      functions.push_back({bias + symbol.st_value, symbol.st_size});
    }
  }
}

// `functions` is in order. One that begins inside another adds only what lies past that one.
void divide_section(address_range section, std::span<const address_range> functions,
                    std::vector<code_stretch>& stretches) {
  const std::uintptr_t end = section.start + section.size;
  std::uintptr_t done = section.start;
  const auto add_up_to = [&](std::uintptr_t next, bool is_one_function) {
    if (next <= done) return;
    stretches.push_back({{done, next - done}, is_one_function});
    done = next;
  };
  for (const address_range function : functions) {
    if (!section.holds(function.start)) continue;
    add_up_to(function.start, false);
    add_up_to(std::min(function.start + function.size, end), function.start == done);
  }
  add_up_to(end, false);
}

}  // namespace

std::vector<code_stretch> function_bounds(const loaded_object& object) {
  if (object.code.empty()) return {};
  const elf_file file = open_file_of(object);
  std::vector<address_range> functions = functions_with_unwind_entries(file.get(), object);
  std::vector<address_range> code;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) throw_unreadable(object);
    if ((header.sh_flags & SHF_EXECINSTR) != 0) {
      code.push_back({object.bias + header.sh_addr, header.sh_size});
    } else if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
      add_functions_with_symbols(section, object.bias, functions);
    }
  }
  if (code.empty()) throw_unreadable(object);
  std::erase_if(functions, [](address_range each) { return checker_code().holds(each.start); });
  std::ranges::sort(functions, {}, &address_range::start);

  std::vector<code_stretch> stretches;
  for (const address_range section : code) divide_section(section, functions, stretches);
  return stretches;
}

}  // namespace fencepost::detail::platform
