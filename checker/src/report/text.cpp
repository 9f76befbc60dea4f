#include "report/text.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace fencepost::detail {
namespace {

bool is_ascii_alphanumeric(char c) {
  return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool is_one_of(char c, std::string_view characters) {
  return characters.find(c) != std::string_view::npos;
}

}  // namespace

std::string printable(std::string_view text) {
  const std::string literal = fmt::format("{:?}", text);
  std::string line;
  // Outside a literal, quotes and backslashes need no escape.
  for (std::size_t i = 1; i + 1 < literal.size(); ++i) {
    if (literal[i] == '\\' && is_one_of(literal[i + 1], "\"\\")) ++i;
    line += literal[i];
  }
  return line;
}

std::string printable_lines(std::string_view text, std::string_view indent) {
  std::string lines;
  for (;;) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    lines += printable(text.substr(0, end)) + '\n';
    if (end + 1 >= text.size()) return lines;
    text.remove_prefix(end + 1);
    lines += indent;
  }
}

std::string escape_dot(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";  // Graphviz expands entities even in plain labels
  }
  return escaped;
}

// A label is HTML and may be Markdown, and Mermaid looks for directives, icons and mathematics in
// it, so all but harmless punctuation becomes an entity.
std::string escape_mermaid(std::string_view text) {
  std::string escaped;
  char previous = ' ';
  for (const char c : printable(text)) {
    const bool inside_word = c == '_' && is_ascii_alphanumeric(previous);
    if (c == ' ' && escaped.ends_with("direction")) {
      escaped += "#32;";  // "direction LR" is a statement wherever it stands in a line
    } else if (is_ascii_alphanumeric(c) || inside_word || is_one_of(c, " .,-+=/()'?") ||
               static_cast<unsigned char>(c) >= 0x80) {
      escaped += c;
    } else {
      escaped += fmt::format("#{};", int{c});
    }
    previous = c;
  }
  return escaped;
}

std::string with_commas(std::uint64_t number) {
  return fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(number), noun, number == 1 ? "" : "s");
}

std::size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xc0) != 0x80; });
}

std::string align_table(const std::vector<table_row>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const table_row& row : rows) {
    if (row.size() == 1) continue;
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string table;
  for (const table_row& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      if (i + 1 < row.size() && widths[i] > 0) line.append(widths[i] - width_of(row[i]) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

}  // namespace fencepost::detail
