// Reads an ELF core file.
#include <gelf.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "files.hpp"
#include "modules.hpp"
#include "target.hpp"

namespace fencepost::inspect {
namespace {

std::uint64_t size_of_regular_file(const std::string& path, const std::string& what) {
  std::error_code failed;
  const auto status = std::filesystem::status(path, failed);
  if (failed) throw_errno("cannot open " + what, failed.value());
  if (!std::filesystem::is_regular_file(status))
    throw inspect_error(what + " is not a regular file");
  return std::filesystem::file_size(path);
}

class core_memory final : public memory_source {
 public:
  explicit core_memory(const std::string& path)
      : size_(size_of_regular_file(path, "it")), file_(path) {
    if (!file_.is_open()) throw_errno("cannot open it");
    elf_version(EV_CURRENT);
    elf_.reset(elf_begin(file_.get(), ELF_C_READ_MMAP, nullptr));
    const GElf_Ehdr header = read_header();
    require_bytes(header.e_phoff, std::uint64_t{header.e_phnum} * header.e_phentsize);
    std::size_t count = 0;
    if (elf_getphdrnum(elf(), &count) != 0) throw_damaged();
    for (std::size_t index = 0; index < count; ++index) add_segment(static_cast<int>(index));
  }

  Elf* elf() const { return elf_.get(); }

  bool read(std::uint64_t address, std::span<std::byte> into) override {
    while (!into.empty()) {
      const auto above = segments_.upper_bound(address);
      if (above == segments_.begin()) return false;
      const GElf_Phdr& segment = std::prev(above)->second;
      const std::uint64_t skipped = address - segment.p_vaddr;
      // What lies beyond p_filesz was left out of the core, and need not have been zero.
      if (skipped >= segment.p_filesz) return false;
      const ssize_t count =
          pread(file_.get(), into.data(), std::min(into.size(), segment.p_filesz - skipped),
                static_cast<off_t>(segment.p_offset + skipped));
      if (count <= 0) return false;
      address += count;
      into = into.subspan(count);
    }
    return true;
  }

 private:
  [[noreturn]] static void throw_damaged() {
    throw inspect_error(fmt::format("the core is damaged: {}", elf_errmsg(-1)));
  }

  GElf_Ehdr read_header() const {
    GElf_Ehdr header;
    if (gelf_getehdr(elf(), &header) == nullptr) {
      throw inspect_error("it is not a core file: it has no whole ELF header");
    }
    if (header.e_type != ET_CORE) throw inspect_error("it is an ELF file, but not a core file");
    constexpr int own_order =
        std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
    if (header.e_ident[EI_DATA] != own_order) {
      throw inspect_error("the core comes from a machine with another byte order");
    }
    return header;
  }

  void require_bytes(std::uint64_t offset, std::uint64_t count) const {
    if (count == 0 || (offset <= size_ && count <= size_ - offset)) return;
    throw inspect_error(
        fmt::format("the core is cut short: it has {} bytes, and should hold {} from offset {}",
                    size_, count, offset));
  }

  void add_segment(int index) {
    GElf_Phdr segment;
    if (gelf_getphdr(elf(), index, &segment) == nullptr) throw_damaged();
    require_bytes(segment.p_offset, segment.p_filesz);
    if (segment.p_type == PT_LOAD) segments_.emplace(segment.p_vaddr, segment);
  }

  std::uint64_t size_;
  input_file file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
  std::map<std::uint64_t, GElf_Phdr> segments_;
};

// libdwfl has already tried the path that the core records, and checked the build ID.
int no_other_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, char**, Elf**) { return -1; }

}  // namespace

target open_core(const std::string& path, const std::string& executable) {
  auto memory = std::make_unique<core_memory>(path);
  if (!executable.empty()) size_of_regular_file(executable, "the executable " + executable);
  module_list modules(no_other_file);
  if (dwfl_core_file_report(modules.get(), memory->elf(),
                            executable.empty() ? nullptr : executable.c_str()) < 0) {
    throw inspect_error(fmt::format("the core is damaged: {}", dwfl_errmsg(-1)));
  }
  const std::optional<std::uint64_t> anchor = modules.find_anchor(*memory);
  if (!anchor) {
    throw inspect_error(
        "no table was found: no file that the core names has the symbol fencepost_inspection (if "
        "the executable has moved or been rebuilt, give the original with --executable)");
  }
  return {std::move(memory), *anchor};
}

}  // namespace fencepost::inspect
