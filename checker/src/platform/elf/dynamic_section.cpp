#include "platform/elf/dynamic_section.hpp"

namespace fencepost::detail::platform {
namespace {

// The version tables are lists whose links are distances in bytes, and zero ends one.
template <class T>
const T* follow_link(const void* from, std::size_t distance) {
  if (distance == 0) return nullptr;
  return reinterpret_cast<const T*>(static_cast<const std::byte*>(from) + distance);
}

}  // namespace

dynamic_section::dynamic_section(const loaded_object& object) : bias_(object.bias) {
  for (const Elf64_Phdr& segment : segments_of(object)) {
    if (segment.p_type == PT_DYNAMIC) {
      entries_ = reinterpret_cast<const Elf64_Dyn*>(bias_ + segment.p_vaddr);
    }
  }
}

std::uintptr_t dynamic_section::value(Elf64_Sxword tag) const {
  for (const Elf64_Dyn* entry = entries_; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

std::string_view dynamic_section::soname() const {
  return value(DT_SONAME) != 0 ? text(value(DT_SONAME)) : "";
}

std::vector<std::string_view> dynamic_section::versions() const {
  std::vector<std::string_view> names;
  for (const auto* each = table<Elf64_Verdef>(DT_VERDEF); each != nullptr;
       each = follow_link<Elf64_Verdef>(each, each->vd_next)) {
    // The base entry holds the library's own name.
    if ((each->vd_flags & VER_FLG_BASE) != 0) continue;
    names.emplace_back(text(follow_link<Elf64_Verdaux>(each, each->vd_aux)->vda_name));
  }
  return names;
}

std::span<const Elf64_Rela> dynamic_section::data_relocations() const {
  // Those that name no symbol come first, and may be a great many.
  return std::span(table<Elf64_Rela>(DT_RELA), value(DT_RELASZ) / sizeof(Elf64_Rela))
      .subspan(value(DT_RELACOUNT));
}

std::span<const Elf64_Rela> dynamic_section::call_relocations() const {
  return {table<Elf64_Rela>(DT_JMPREL), value(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
}

const char* dynamic_section::version_needed(std::size_t index) const {
  const auto* const numbers = table<Elf64_Versym>(DT_VERSYM);
  if (numbers == nullptr) return nullptr;
  for (const auto* file = table<Elf64_Verneed>(DT_VERNEED); file != nullptr;
       file = follow_link<Elf64_Verneed>(file, file->vn_next)) {
    for (const auto* each = follow_link<Elf64_Vernaux>(file, file->vn_aux); each != nullptr;
         each = follow_link<Elf64_Vernaux>(each, each->vna_next)) {
      if (each->vna_other == numbers[index]) return text(each->vna_name);
    }
  }
  return nullptr;
}

}  // namespace fencepost::detail::platform
