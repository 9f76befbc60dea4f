// The Linux Standard Base describes the unwinder's records, and the Itanium C++ ABI's runtime the
// table of call sites. No library offers the second.
#include "platform/landing_pads.hpp"

#include <dwarf.h>

#include <array>
#include <cstring>
#include <string_view>

#include "support/bytes.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): it is libgcc's.
extern "C" const char* _Unwind_Find_FDE(std::uintptr_t address, void* bases);

namespace fencepost::detail::platform {
namespace {

std::int32_t four_bytes_at(const char* bytes) {
  std::int32_t value = 0;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

std::optional<std::vector<landing_pad>> read_call_sites(const char* table,
                                                        std::uintptr_t function) {
  constexpr std::size_t longest_header = 32;
  std::string_view bytes(table, longest_header);
  const auto take_byte = [&] {
    bytes.remove_prefix(1);
    return static_cast<std::uint8_t>(bytes.data()[-1]);
  };
  if (take_byte() != DW_EH_PE_omit) return std::nullopt;
  if (take_byte() != DW_EH_PE_omit) take_number(bytes);
  if (take_byte() != DW_EH_PE_uleb128) return std::nullopt;
  const std::size_t size = take_number(bytes);
  std::vector<landing_pad> pads;
  for (bytes = {bytes.data(), size}; !bytes.empty(); take_number(bytes)) {
    const address_range calls{function + take_number(bytes), take_number(bytes)};
    if (const std::uintptr_t pad = take_number(bytes); pad != 0)
      pads.push_back({calls, function + pad});
  }
  return pads;
}

}  // namespace

std::optional<std::vector<landing_pad>> landing_pads_of(std::uintptr_t function) {
  std::array<void*, 3> bases{};
  const char* const record = _Unwind_Find_FDE(function, &bases);
  if (record == nullptr) return std::vector<landing_pad>{};
  const char* const common = record + 4 - four_bytes_at(record + 4);
  const std::string_view letters = common + 9;
  if (letters == "zR") return std::vector<landing_pad>{};
  // Three numbers of one byte follow the letters, and then the size of their data.
  const char* const data_size = letters.data() + letters.size() + 4;
  if (letters != "zPLR" || *data_size != 7 || record[16] != 4) return std::nullopt;
  const std::int32_t table = four_bytes_at(record + 17);
  if (table == 0) return std::vector<landing_pad>{};
  switch (data_size[6]) {
    case DW_EH_PE_pcrel | DW_EH_PE_sdata4:
      return read_call_sites(record + 17 + table, function);
    case DW_EH_PE_udata4:
      return read_call_sites(reinterpret_cast<const char*>(std::uintptr_t{std::uint32_t(table)}),
                             function);
    default:
      return std::nullopt;
  }
}

}  // namespace fencepost::detail::platform
