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

}  // namespace

void for_each_users_object(const std::function<void(const dl_phdr_info&)>& visit) {
  for_each_object(false, visit);
}

bool in_runtime_library(const void* address) {
  using range = std::pair<std::uintptr_t, std::size_t>;
  static constinit std::vector<range>* ranges = nullptr;
  if (ranges == nullptr) {
    const ordinary_heap scope;
    ranges = new std::vector<range>();
    for_each_object(true, [](const dl_phdr_info& object) {
      for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
        if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
        ranges->emplace_back(object.dlpi_addr + segment.p_vaddr, segment.p_memsz);
      }
    });
  }
  return std::any_of(ranges->begin(), ranges->end(), [&](const range& each) {
    return reinterpret_cast<std::uintptr_t>(address) - each.first < each.second;
  });
}

bool in_checker(std::uintptr_t code) {
  return code >= reinterpret_cast<std::uintptr_t>(__start_fencepost_text) &&
         code < reinterpret_cast<std::uintptr_t>(__stop_fencepost_text);
}

}  // namespace fencepost::detail::instrumented
