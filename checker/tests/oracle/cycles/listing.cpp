#include "listing.hpp"

#include <array>
#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>

#include <fencepost/vocabulary.hpp>

namespace fencepost::oracle::cycles {
namespace {

constexpr std::array<std::string_view, 19> verb_names{
    "load",   "store",  "exchange", "fetch_xor", "strong_cas", "weak_cas",   "retry",
    "spin",   "fence",  "read",     "write",     "allocate",   "read_field", "write_field",
    "if_odd", "repeat", "locked",   "spawn",     "twins"};

std::string text_of(const operand& shown) {
  const std::string source = 'r' + std::to_string(shown.source);
  std::string constant = std::to_string(shown.constant);
  if (shown.shape == operand::form::constant) return constant;
  if (shown.shape == operand::form::is_set) return "!!" + source;
  if (shown.shape == operand::form::cancelled) return source + "*0+" + constant;
  return shown.constant == 0 ? source : source + '^' + constant;
}

std::string place_of(const statement& shown) {
  if (shown.kind == verb::read_field || shown.kind == verb::write_field) {
    return text_of(shown.target);
  }
  if (shown.kind == verb::allocate) return 'b' + std::to_string(shown.location);
  if (shown.location >= first_cell) return 'c' + std::to_string(shown.location - first_cell);
  if (shown.location >= first_pointer) return 'p' + std::to_string(shown.location - first_pointer);
  std::string name = 'x' + std::to_string(shown.location);
  if (shown.target.shape != operand::form::constant) name += "^[" + text_of(shown.target) + ']';
  return name;
}

void print_statement(std::ostream& out, const statement& shown) {
  using enum verb;
  const verb kind = shown.kind;
  if (shown.into != unused_result) out << 'r' << shown.into << " = ";
  out << verb_names[static_cast<std::size_t>(kind)];
  if (kind < branch && kind != fence) out << ' ' << place_of(shown);
  if (kind == strong_cas || kind == weak_cas) out << ' ' << text_of(shown.expected) << " ->";
  if ((kind >= store && kind <= retry) ||
      (kind >= write_cell && kind <= branch && kind != read_field)) {
    out << ' ' << text_of(shown.value);
  }
  if (shown.order != std::memory_order_relaxed) out << ' ' << to_string(shown.order);
  for (const sequence& part : shown.parts) {
    out << (kind == spawn ? "\n  {" : " {");
    for (const statement& each : part) print_statement(out << ' ', each);
    out << " }";
  }
  out << ';';
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const listing& shown) {
  out << "spurious = " << shown.spurious << '\n';
  for (const statement& each : shown.main) {
    print_statement(out, each);
    out << '\n';
  }
  return out;
}

}  // namespace fencepost::oracle::cycles
