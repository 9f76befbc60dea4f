#include "litmus/syntax/integer_type.hpp"

#include <array>
#include <utility>

namespace fencepost::litmus {
namespace {

using named_width = std::pair<std::string_view, int>;

// Each has an unsigned twin whose name begins with u.
constexpr std::array<named_width, 19> signed_types{{
    {"char", 8},           {"short", 16},       {"int", 32},           {"long", 64},
    {"llong", 64},         {"int8_t", 8},       {"int16_t", 16},       {"int32_t", 32},
    {"int64_t", 64},       {"int_least8_t", 8}, {"int_least16_t", 16}, {"int_least32_t", 32},
    {"int_least64_t", 64}, {"int_fast8_t", 8},  {"int_fast16_t", 64},  {"int_fast32_t", 64},
    {"int_fast64_t", 64},  {"intptr_t", 64},    {"intmax_t", 64},
}};

constexpr std::array<std::pair<std::string_view, integer_type>, 14> other_types{{
    {"bool", {1, false}},
    {"_Bool", {1, false}},
    {"schar", {8, true}},
    {"char8_t", {8, false}},
    {"char16_t", {16, false}},
    {"char32_t", {32, false}},
    {"wchar_t", {32, true}},
    {"size_t", {64, false}},
    {"ssize_t", {64, true}},
    {"ptrdiff_t", {64, true}},
    // No number has more than 64 bits.
    {"__int128", {64, true}},
    {"__int128_t", {64, true}},
    {"__uint128", {64, false}},
    {"__uint128_t", {64, false}},
}};

}  // namespace

std::optional<integer_type> integer_type_named(std::string_view name) {
  if (name.starts_with("atomic_")) name.remove_prefix(7);
  for (const auto& [known, type] : other_types) {
    if (name == known) return type;
  }
  const bool is_signed = !name.starts_with('u');
  if (!is_signed) name.remove_prefix(1);
  for (const auto& [known, bits] : signed_types) {
    if (name == known) return integer_type{bits, is_signed};
  }
  return std::nullopt;
}

}  // namespace fencepost::litmus
