#include "object_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string_view>

#include "process/descriptor.hpp"
#include "words.hpp"

namespace fencepost::wrapper {
namespace {

bool is_llvm_bitcode(int file) {
  std::array<char, 4> magic{};
  return pread(file, magic.data(), magic.size(), 0) > 0 &&
         std::string_view(magic.data(), magic.size()) == "BC\xc0\xde";
}

// A compiler names itself in .comment, and an assembler does not.
bool is_compiled_without_mark(int file) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file, ELF_C_READ_MMAP, nullptr), elf_end);
  GElf_Ehdr header;
  std::size_t names = 0;
  if (gelf_getehdr(elf.get(), &header) == nullptr || header.e_type != ET_REL ||
      elf_getshdrstrndx(elf.get(), &names) != 0) {
    return false;
  }
  bool is_compiled = false;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr described;
    if (gelf_getshdr(section, &described) == nullptr) continue;
    const char* const name = elf_strptr(elf.get(), names, described.sh_name);
    if (name == nullptr) continue;
    if (std::string_view(name) == "fencepost_compilers") return false;
    if (std::string_view(name) != ".comment") continue;
    const Elf_Data* const data = elf_getdata(section, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    const std::string_view comment(static_cast<const char*>(data->d_buf), data->d_size);
    is_compiled = comment.find("GCC:") != comment.npos || comment.find("clang") != comment.npos;
  }
  return is_compiled;
}

// libtool names these itself.
bool is_start_file(const std::string& path) {
  return is_one_of(std::filesystem::path(path).stem().native(),
                   {"crt1", "Scrt1", "crti", "crtn", "crtbegin", "crtbeginS", "crtend", "crtendS",
                    "crtfastmath"});
}

}  // namespace

void require_our_flags(const std::string& path) {
  if (is_start_file(path)) return;
  const detail::descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK));
  if (file.get() < 0 || !(is_llvm_bitcode(file.get()) || is_compiled_without_mark(file.get()))) {
    return;
  }
  throw std::runtime_error(
      path +
      " was not compiled by fencepost-cc or fencepost-c++, so the checker could not see what it "
      "does. Clean the build and compile it again with them. If it has to stay as it is, put it in "
      "a library, where it counts as prebuilt code");
}

}  // namespace fencepost::wrapper
