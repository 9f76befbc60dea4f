#include "litmus/syntax/lexer.hpp"

#include <algorithm>
#include <array>
#include <cstddef>

#include <fmt/format.h>

#include "litmus/syntax/parser.hpp"

namespace fencepost::litmus {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// A symbol stands before those that it begins with.
constexpr std::array<std::string_view, 24> long_symbols{
    "<<=", ">>=", "/\\", "\\/", "=>", "==", "!=", "<=", ">=", "&&", "||", "<<",
    ">>",  "++",  "--",  "+=",  "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<>"};
constexpr std::string_view short_symbols = "{}()[];:,=+-*/%&|^~!<>?";

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_word_part(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

class lexer {
 public:
  explicit lexer(std::string_view text) : rest_(text) {}

  lexed_file read() && {
    if (rest_.starts_with(byte_order_mark)) skip(byte_order_mark.size());
    read_title();
    skip_information();
    for (skip_blanks(); !rest_.empty(); skip_blanks()) read_token();
    file_.tokens.push_back({token::kind::end, file_.tokens.back().line, {}});
    return std::move(file_);
  }

 private:
  void read_title() {
    skip_blanks();
    if (rest_.empty()) throw bad_test(1, "the file is empty");
    const std::string_view architecture = take_while(is_word_part);
    if (architecture.empty() || (!rest_.empty() && !is_space(rest_.front()))) {
      throw bad_test(line_, "this is not a litmus test, which begins with 'C NAME'");
    }
    if (architecture != "C") {
      throw bad_test(line_, fmt::format("the architecture is '{:.40}'; only C tests can be run",
                                        architecture));
    }
    take_while([](char c) { return is_space(c) && !is_line_end(c); });
    file_.name = take_while([](char c) { return !is_space(c) && c != '{' && c != '"'; });
    if (file_.name.empty()) throw bad_test(line_, "the test has no name after 'C'");
    if (file_.name.ends_with(".litmus")) file_.name.remove_suffix(7);
    while (!rest_.empty() && !is_line_end(rest_.front()) && !rest_.starts_with('{') &&
           !rest_.starts_with('"')) {
      if (!skip_comment()) skip(1);
    }
  }

  // A quoted description and Key=value lines may stand before the initial state.
  void skip_information() {
    for (skip_blanks(); !rest_.starts_with('{'); skip_blanks()) {
      if (rest_.starts_with('"')) {
        skip_enclosed("\"", "\"", "description");
        continue;
      }
      const bool has_key = !take_while(is_word_part).empty();
      take_while([](char c) { return c == ' ' || c == '\t'; });
      if (!has_key || !rest_.starts_with('=')) {
        throw bad_test(line_, rest_.empty() ? "the file ends before the initial state"
                                            : "expected the initial state, in braces");
      }
      skip_line();
    }
  }

  void read_token() {
    if (is_word_part(rest_.front())) {
      const auto type = is_digit(rest_.front()) ? token::kind::number : token::kind::word;
      file_.tokens.push_back({type, line_, take_while(is_word_part)});
      return;
    }
    const std::string_view symbol = rest_.substr(0, symbol_size());
    file_.tokens.push_back({token::kind::symbol, line_, symbol});
    skip(symbol.size());
    if (symbol == "{") ++open_braces_;
    if (symbol == "}" && --open_braces_ == 0) past_initial_state_ = true;
  }

  std::size_t symbol_size() const {
    const char first = rest_.front();
    for (const std::string_view symbol : long_symbols) {
      if (symbol.front() == first && rest_.starts_with(symbol)) return symbol.size();
    }
    if (short_symbols.find(first) != std::string_view::npos) return 1;
    throw bad_test(line_, first > ' ' && first <= '~'
                              ? fmt::format("unexpected character '{}'", first)
                              : fmt::format("unexpected byte 0x{:02x}", first & 0xff));
  }

  void skip_blanks() {
    do take_while(is_space);
    while (skip_comment());
  }

  bool skip_comment() {
    if (rest_.starts_with("//")) {
      skip_line();
    } else if (rest_.starts_with("/*")) {
      skip_enclosed("/*", "*/", "comment");
    } else if (at_herd_comment()) {
      skip_herd_comment();
    } else {
      return false;
    }
    return true;
  }

  // In a thread, (*p) is C. There a comment must stand between statements and open with a space.
  bool at_herd_comment() const {
    if (!rest_.starts_with("(*")) return false;
    if (!past_initial_state_ || open_braces_ == 0) return true;
    const std::string_view previous = file_.tokens.back().text;
    return rest_.size() > 2 && is_space(rest_[2]) &&
           (previous == ";" || previous == "{" || previous == "}");
  }

  void skip_herd_comment() {
    const int first_line = line_;
    std::size_t depth = 0;
    do {
      if (rest_.empty()) throw bad_test(first_line, "this comment is never closed");
      const bool opens = rest_.starts_with("(*");
      const bool closes = rest_.starts_with("*)");
      if (opens) ++depth;
      if (closes) --depth;
      skip(opens || closes ? 2 : 1);
    } while (depth > 0);
  }

  void skip_enclosed(std::string_view open, std::string_view close, std::string_view what) {
    const std::size_t end = rest_.find(close, open.size());
    if (end == std::string_view::npos) {
      throw bad_test(line_, fmt::format("this {} is never closed", what));
    }
    skip(end + close.size());
  }

  void skip_line() {
    take_while([](char c) { return !is_line_end(c); });
  }

  std::string_view take_while(bool (*wanted)(char)) {
    const std::string_view taken(rest_.begin(),
                                 std::find_if_not(rest_.begin(), rest_.end(), wanted));
    skip(taken.size());
    return taken;
  }

  void skip(std::size_t count) {
    for (; count > 0; --count, rest_.remove_prefix(1)) {
      if (is_line_end(rest_.front()) && !rest_.starts_with("\r\n")) ++line_;
    }
  }

  std::string_view rest_;
  int line_ = 1;
  int open_braces_ = 0;
  bool past_initial_state_ = false;
  lexed_file file_;
};

}  // namespace

lexed_file lex(std::string_view text) { return lexer(text).read(); }

}  // namespace fencepost::litmus
