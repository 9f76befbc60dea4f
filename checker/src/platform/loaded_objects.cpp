#include "platform/loaded_objects.hpp"

#include <dlfcn.h>
#include <link.h>

namespace fencepost::detail::platform {
namespace {

using dynamic_entry = ElfW(Dyn);

std::vector<std::string_view> needed_libraries(const dynamic_entry* entries, std::uintptr_t bias) {
  std::uintptr_t names = 0;
  for (const dynamic_entry* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
  }
  // The loader relocates this address only where the table is writable.
  if (names < bias) names += bias;
  std::vector<std::string_view> needed;
  for (const dynamic_entry* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) {
      needed.emplace_back(reinterpret_cast<const char*>(names + entry->d_un.d_val));
    }
  }
  return needed;
}

loaded_object describe_object(const dl_phdr_info& info) {
  const std::span segments(info.dlpi_phdr, info.dlpi_phnum);
  loaded_object object;
  object.path = info.dlpi_name;
  object.bias = info.dlpi_addr;
  object.program_headers = std::as_bytes(segments);
  for (const auto& segment : segments) {
    const address_range range{object.bias + segment.p_vaddr, segment.p_memsz};
    if (segment.p_type == PT_LOAD) {
      ((segment.p_flags & PF_W) != 0 ? object.writable : object.constant).push_back(range);
      if ((segment.p_flags & PF_X) != 0) object.code.push_back(range);
    } else if (segment.p_type == PT_GNU_RELRO) {
      object.constant.push_back(range);
    } else if (segment.p_type == PT_DYNAMIC) {
      object.needs =
          needed_libraries(reinterpret_cast<const dynamic_entry*>(range.start), object.bias);
    } else if (segment.p_type == PT_TLS && info.dlpi_tls_data != nullptr) {
      object.thread_locals = {static_cast<std::byte*>(info.dlpi_tls_data),
                              {reinterpret_cast<const std::byte*>(range.start), segment.p_filesz},
                              range.size};
    }
  }
  return object;
}

}  // namespace

std::vector<loaded_object> loaded_objects() {
  std::vector<loaded_object> found;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        static_cast<decltype(found)*>(data)->push_back(describe_object(*info));
        return 0;
      },
      &found);
  return found;
}

bool object_file::belongs_to_system() const {
  return path.starts_with("/lib/") || path.starts_with("/lib64/") || path.starts_with("/usr/lib");
}

std::optional<object_file> object_holding(std::uintptr_t address) {
  Dl_info found{};
  if (dladdr(reinterpret_cast<void*>(address), &found) == 0) return std::nullopt;
  return object_file{found.dli_fname != nullptr ? found.dli_fname : "",
                     reinterpret_cast<std::uintptr_t>(found.dli_fbase)};
}

}  // namespace fencepost::detail::platform
