#include "instrumented/loaded_objects.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/model_memory.hpp"

extern "C" const char __start_fencepost_text[];
extern "C" const char __stop_fencepost_text[];

namespace fencepost::detail::instrumented {
namespace {

bool is_trusted(std::string_view path) {
  static constexpr std::array<std::string_view, 14> prefixes{
      "linux-vdso", "ld-linux",   "libc.so",   "libm.so",         "libdl.so",
      "librt.so",   "libpthread", "libstdc++", "libgcc_s",        "libfmt",
      "libZydis",   "libZycore",  "vgpreload", "libboost_context"};
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return std::any_of(prefixes.begin(), prefixes.end(),
                     [&](std::string_view prefix) { return name.starts_with(prefix); });
}

void for_each_object(bool trusted, const std::function<void(const dl_phdr_info&)>& visit) {
  auto filtered = [&](const dl_phdr_info& object) {
    if (is_trusted(object.dlpi_name) == trusted) visit(object);
  };
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        (*static_cast<decltype(filtered)*>(data))(*object);
        return 0;
      },
      &filtered);
}

using segment_header = ElfW(Phdr);
using segment_list = std::vector<std::pair<std::uintptr_t, std::size_t>>;

[[gnu::noinline]] const segment_list* find_segments(bool trusted,
                                                    bool (*wanted)(const segment_header&)) {
  const ordinary_heap scope;
  auto* found = new segment_list();
  for_each_object(trusted, [&](const dl_phdr_info& object) {
    for (const segment_header& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (wanted(segment)) found->emplace_back(object.dlpi_addr + segment.p_vaddr, segment.p_memsz);
    }
  });
  return found;
}

bool holds_address(const segment_list& segments, std::uintptr_t address) {
  return std::any_of(segments.begin(), segments.end(),
                     [&](const auto& each) { return address - each.first < each.second; });
}

}  // namespace

void for_each_users_object(const std::function<void(const dl_phdr_info&)>& visit) {
  for_each_object(false, visit);
}

bool in_runtime_library(const void* address) {
  static constinit const segment_list* data = nullptr;
  if (data == nullptr) {
    data = find_segments(true, [](const segment_header& segment) {
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0;
    });
  }
  return holds_address(*data, reinterpret_cast<std::uintptr_t>(address));
}

bool is_constant(std::uintptr_t address) {
  static constinit const segment_list* constants = nullptr;
  if (constants == nullptr) {
    constants = find_segments(false, [](const segment_header& segment) {
      return segment.p_type == PT_GNU_RELRO ||
             (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0);
    });
  }
  return holds_address(*constants, address);
}

bool in_checker(std::uintptr_t code) {
  return code >= reinterpret_cast<std::uintptr_t>(__start_fencepost_text) &&
         code < reinterpret_cast<std::uintptr_t>(__stop_fencepost_text);
}

}  // namespace fencepost::detail::instrumented
