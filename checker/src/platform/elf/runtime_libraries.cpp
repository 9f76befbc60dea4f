#include "platform/runtime_libraries.hpp"

#include <algorithm>
#include <array>
#include <string_view>

extern "C" const char __start_fencepost_text[];
extern "C" const char __stop_fencepost_text[];

namespace fencepost::detail::platform {
namespace {

constexpr std::array<std::string_view, 16> runtime_prefixes{
    "linux-vdso", "ld-linux",         "libc.so",  "libm.so",  "libdl.so", "librt.so",
    "libpthread", "libstdc++",        "libgcc_s", "libfmt",   "libZydis", "libZycore",
    "vgpreload",  "libboost_context", "libdw.so", "libelf.so"};

// libdw and libelf bring these with them.
constexpr std::array<std::string_view, 4> indirect_prefixes{"libz.so", "liblzma.so", "libbz2.so",
                                                            "libzstd.so"};

bool is_named_in(std::span<const std::string_view> prefixes, const loaded_object& object) {
  return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view prefix) {
    return object.file_name().starts_with(prefix);
  });
}

}  // namespace

bool is_runtime_library(const loaded_object& object, std::span<const loaded_object> all) {
  if (is_named_in(runtime_prefixes, object)) return true;
  if (!is_named_in(indirect_prefixes, object)) return false;
  return std::none_of(all.begin(), all.end(), [&](const loaded_object& other) {
    return !is_named_in(runtime_prefixes, other) &&
           std::count(other.needs.begin(), other.needs.end(), object.file_name()) != 0;
  });
}

address_range checker_code() {
  const auto start = reinterpret_cast<std::uintptr_t>(__start_fencepost_text);
  return {start, reinterpret_cast<std::uintptr_t>(__stop_fencepost_text) - start};
}

}  // namespace fencepost::detail::platform
