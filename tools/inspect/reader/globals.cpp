#include "globals.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace fencepost::inspect {
namespace {

template <class Signed>
std::optional<std::uint64_t> widened(memory_source& memory, std::uint64_t address, bool is_signed) {
  const std::optional<Signed> value = memory.load<Signed>(address);
  if (!value) return std::nullopt;
  if (is_signed) return static_cast<std::uint64_t>(*value);
  return static_cast<std::make_unsigned_t<Signed>>(*value);
}

std::optional<std::uint64_t> read_integer(memory_source& memory, integer_place place,
                                          bool is_signed = false) {
  if (place.bytes == 1) return widened<std::int8_t>(memory, place.address, is_signed);
  if (place.bytes == 2) return widened<std::int16_t>(memory, place.address, is_signed);
  if (place.bytes == 4) return widened<std::int32_t>(memory, place.address, is_signed);
  return widened<std::int64_t>(memory, place.address, is_signed);
}

using global_group = std::vector<std::pair<integer_place, global_value*>>;

void read_group(memory_source& memory, const global_group& group) {
  for (const auto& [place, global] : group) {
    const std::optional<std::uint64_t> bits = read_integer(memory, place, global->is_signed());
    global->status = bits ? read_status::ok : read_status::unavailable;
    global->bits = bits.value_or(0);
  }
}

read_status try_between_flips(memory_source& memory, integer_place guard,
                              const global_group& group) {
  const std::optional<std::uint64_t> before = read_integer(memory, guard);
  if (!before) return read_status::unavailable;
  if (*before % 2 != 0) return read_status::mid_flip;
  read_group(memory, group);
  return read_integer(memory, guard) == before ? read_status::ok : read_status::mid_flip;
}

void read_guarded(memory_source& memory, integer_place guard, const global_group& group) {
  read_status status = try_between_flips(memory, guard, group);
  while (status == read_status::mid_flip && memory.let_run()) {
    status = try_between_flips(memory, guard, group);
  }
  if (status == read_status::ok) return;
  for (const auto& member : group) {
    member.second->status = status;
    member.second->bits = 0;
  }
}

}  // namespace

std::vector<global_value> read_globals(memory_source& memory, const table& exported) {
  std::vector<global_value> values(exported.globals.size());
  std::map<std::pair<std::uint64_t, std::uint64_t>, global_group> guarded;
  global_group unguarded;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto& [name, type, place, guard] = exported.globals[index];
    values[index] = {name, type, read_status::unknown_type};
    if (place.bytes == 0) continue;
    global_group& group = guard.address == 0 ? unguarded : guarded[{guard.address, guard.bytes}];
    group.emplace_back(place, &values[index]);
  }
  for (const auto& [guard, group] : guarded) {
    read_guarded(memory, {guard.first, guard.second}, group);
  }
  read_group(memory, unguarded);
  return values;
}

pointer_answer decode_pointer(const std::vector<global_value>& globals, std::uint64_t pointer) {
  read_status status = read_status::ok;
  const auto mask = [&](const std::string& name) {
    const auto found = std::find_if(globals.begin(), globals.end(),
                                    [&](const global_value& each) { return each.name == name; });
    if (found == globals.end()) {
      throw inspect_error("cannot decode a pointer: its table has no global '" + name + "'");
    }
    if (found->status != read_status::ok) status = found->status;
    return found->bits;
  };
  const std::uint64_t offset_mask = mask("offset_mask");
  const std::uint64_t metadata_mask = mask("metadata_mask");
  const std::uint64_t finalizable_mask = mask("finalizable_mask");
  const std::uint64_t bad_mask = mask("bad_mask");
  const std::uint64_t weak_bad_mask = mask("weak_bad_mask");
  if (status != read_status::ok) return {pointer, status};

  const auto judge = [&](std::uint64_t bad) -> std::string_view {
    if (pointer == 0) return "null";
    if ((pointer & metadata_mask) == 0 || (pointer & ~(offset_mask | metadata_mask)) != 0) {
      return "malformed";
    }
    return (pointer & bad) == 0 ? "good" : "bad";
  };
  pointer_answer answer{pointer, status,          pointer & offset_mask,
                        {},      judge(bad_mask), judge(weak_bad_mask)};
  constexpr std::array<std::string_view, 4> ascending{"marked0", "marked1", "remapped",
                                                      "finalizable"};
  for (std::size_t bit = 0; bit < ascending.size(); ++bit) {
    if ((pointer & finalizable_mask >> (3 - bit)) != 0) answer.colours.push_back(ascending[bit]);
  }
  return answer;
}

}  // namespace fencepost::inspect
