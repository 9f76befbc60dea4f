#include "runtime/addresses.hpp"

#include "platform/loaded_objects.hpp"
#include "support/bytes.hpp"

namespace fencepost::detail {
namespace {

// Programs keep tags above it.
constexpr std::uint64_t address_mask = (std::uint64_t{1} << 48) - 1;

std::uintptr_t program_start() {
  return platform::object_holding(reinterpret_cast<std::uintptr_t>(&address_mask))
      .value_or(platform::object_file{})
      .start;
}

}  // namespace

void put_address(std::string& bytes, std::uint64_t value) {
  const auto object = platform::object_holding(value & address_mask);
  if (!object || object->start != program_start()) return put_local_address(bytes, value);
  put_number(bytes, 1);
  put_number(bytes, value - object->start);
}

void put_local_address(std::string& bytes, std::uint64_t value) {
  put_number(bytes, 0);
  put_number(bytes, value);
}

std::uint64_t take_address(std::string_view& bytes) {
  const bool is_offset = take_number_up_to(bytes, 1) != 0;
  return take_number(bytes) + (is_offset ? program_start() : 0);
}

}  // namespace fencepost::detail
