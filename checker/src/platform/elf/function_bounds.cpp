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
  throw std::runtime_error("cannot read the section .eh_frame from the file of " +
                           std::string(object.path.empty() ? "the program" : object.path) +
                           ", to find the code that has no hooks");
}

}  // namespace

std::vector<std::uintptr_t> function_bounds(const loaded_object& object) {
  if (!object.has_unwind_table) return {};
  const elf_file file = open_file_of(object);
  std::optional<Elf_Data> table = loaded_eh_frame(file.get(), object.bias);
  if (!table) throw_unreadable(object);
  const auto* const format =
      reinterpret_cast<const unsigned char*>(elf_getident(file.get(), nullptr));

  std::vector<std::uintptr_t> bounds;
  std::map<Dwarf_Off, std::uint8_t> encodings;
  Dwarf_CFI_Entry entry{};
  for (Dwarf_Off offset = 0, next = 0;; offset = next) {
    const int status = dwarf_next_cfi(format, &*table, true, offset, &next, &entry);
    if (status > 0) break;
    if (status < 0) throw_unreadable(object);
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[offset] = address_encoding(entry.cie);
      continue;
    }
    const std::optional<address_range> function =
        extent_of(entry.fde, encodings[entry.fde.CIE_pointer]);
    if (!function) throw_unreadable(object);
    if (function->start == 0) continue;
    bounds.push_back(function->start);
    bounds.push_back(function->start + function->size);
  }
  std::sort(bounds.begin(), bounds.end());
  bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
  return bounds;
}

}  // namespace fencepost::detail::platform
