#include "litmus/syntax/reader.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include <fmt/format.h>

#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

constexpr std::array<std::string_view, 15> type_words{
    "int",   "long",  "short",    "char",     "signed",  "unsigned", "void",    "bool",
    "_Bool", "const", "volatile", "register", "_Atomic", "__int128", "restrict"};

std::optional<std::uint64_t> to_unsigned(std::string_view digits, int base) {
  std::uint64_t parsed = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, parsed, base);
  if (error != std::errc{} || end != last) return std::nullopt;
  return parsed;
}

// The first of int, unsigned, long and unsigned long that C allows the number and that holds it.
integer_type type_of_literal(std::uint64_t number, std::string_view suffix, bool hexadecimal) {
  const bool is_unsigned = suffix.find_first_of("uU") != std::string_view::npos;
  if (suffix.find_first_of("lL") == std::string_view::npos) {
    if (!is_unsigned && number <= INT32_MAX) return {32, true};
    if ((is_unsigned || hexadecimal) && number <= UINT32_MAX) return {32, false};
  }
  return {64, !is_unsigned && number <= INT64_MAX};
}

}  // namespace

std::optional<std::size_t> find_variable(const std::vector<variable>& variables,
                                         std::string_view name) {
  for (std::size_t i = 0; i < variables.size(); ++i) {
    if (variables[i].name == name) return i;
  }
  return std::nullopt;
}

reader::nesting::nesting(reader& in) : in_(in) {
  if (in_.depth_ == max_nesting) in_.fail(fmt::format("nested more than {} deep", max_nesting));
  ++in_.depth_;
}

reader::reader(std::vector<token> tokens, test& parsed)
    : tokens_(std::move(tokens)), parsed_(parsed) {}

const token& reader::peek(std::size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const token& reader::take() {
  const token& taken = peek();
  if (!at_end()) ++next_;
  return taken;
}

bool reader::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void reader::expect(std::string_view text) {
  if (!accept(text)) fail_expecting(fmt::format("'{}'", text));
}

std::string_view reader::word(std::string_view what) {
  if (peek().type != token::kind::word) fail_expecting(what);
  return take().text;
}

typed_value reader::number() {
  if (peek().type != token::kind::number) fail_expecting("a number");
  std::string_view digits = peek().text;
  digits = digits.substr(0, digits.find_last_not_of("uUlL") + 1);
  const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
  const auto parsed = hexadecimal ? to_unsigned(digits.substr(2), 16) : to_unsigned(digits, 10);
  if (!parsed) fail(fmt::format("'{:.40}' is not a number of up to 64 bits", peek().text));
  const auto number = static_cast<value>(*parsed);
  if (is_address(number) || is_address(static_cast<value>(-*parsed))) {
    fail(fmt::format("'{:.40}' is in the range that is kept for addresses", peek().text));
  }
  return {number, type_of_literal(*parsed, take().text.substr(digits.size()), hexadecimal)};
}

bool reader::at_type(std::size_t ahead) const {
  const std::string_view text = peek(ahead).text;
  if (std::find(type_words.begin(), type_words.end(), text) != type_words.end()) return true;
  if (!text.starts_with("atomic_") && !text.starts_with("__") && !text.ends_with("_t"))
    return false;
  if (integer_type_named(text)) return true;
  // Another such name is a type only if a declarator or a cast's end follows.
  const token& after = peek(ahead + 1);
  const bool in_cast = ahead > 0 && after.text == ")";
  return after.type == token::kind::word || after.type == token::kind::number ||
         after.text == "*" || in_cast;
}

written_type reader::specifiers() {
  written_type found;
  std::optional<bool> is_signed;
  const auto note = [&](std::string_view word) {
    if (word == "*") ++found.stars;
    if (word == "signed" || word == "unsigned") is_signed = word == "signed";
    // The int of `long int` says nothing.
    if (word == "int" && found.integer) return;
    if (const auto named = integer_type_named(word)) found.integer = named;
  };
  while (at_type()) {
    note(take().text);
    if (last_taken().text != "_Atomic" || !accept("(")) continue;
    while (peek().type == token::kind::word || at("*")) note(take().text);
    expect(")");
  }
  if (is_signed) found.integer = {found.integer.value_or(integer_type{}).bits, *is_signed};
  return found;
}

written_type reader::pointers(written_type base) {
  while (accept("*")) {
    ++base.stars;
    specifiers();
  }
  return base;
}

value reader::constant() {
  if (accept("-")) return static_cast<value>(-static_cast<std::uint64_t>(number().value));
  if (accept("true")) return 1;
  if (accept("false") || accept("NULL")) return 0;
  if (!accept("&") && peek().type != token::kind::word) return number().value;
  return address_of(declare(parsed_.locations, word("a location")));
}

term reader::variable_name() {
  if (at_register()) {
    const int owner = thread_number();
    expect(":");
    return {owner, declare(parsed_.threads[owner].registers, word("a register"))};
  }
  const bool bracketed = accept("[");
  const std::size_t index = declare(parsed_.locations, word("a location or a register"));
  if (bracketed) expect("]");
  if (!bracketed && at("[")) fail("arrays are not supported");
  return {term::in_memory, index};
}

int reader::thread_number() {
  const std::string_view text = peek().text;
  const auto index = to_unsigned(text.substr(text.starts_with('P') ? 1 : 0), 10);
  if (!index) fail_expecting("a thread's number");
  if (*index >= max_thread_count) fail(fmt::format("more than {} threads", max_thread_count));
  take();
  if (*index >= parsed_.threads.size()) parsed_.threads.resize(*index + 1);
  return static_cast<int>(*index);
}

std::size_t reader::declare(std::vector<variable>& variables, std::string_view name) const {
  if (const auto found = find_variable(variables, name)) return *found;
  if (variables.size() == max_variables) {
    fail(fmt::format("more than {} locations, or registers in a thread", max_variables));
  }
  variables.push_back({std::string(name)});
  return variables.size() - 1;
}

void reader::fail(const std::string& cause) const { throw bad_test(peek().line, cause); }

void reader::fail_expecting(std::string_view what) const {
  if (at_end()) fail(fmt::format("the file ends where {} should follow", what));
  fail(fmt::format("expected {}, found '{:.40}'", what, peek().text));
}

}  // namespace fencepost::litmus
