#include "ledger/markdown.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/crc.hpp>

#include "report/text.hpp"

namespace fencepost::ledger {
namespace {

constexpr std::size_t longest_plain_name = 100;
constexpr std::string_view checksum_mark = "--";

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
bool is_word_character(char c) { return is_capital(c) || is_lower_or_digit(c); }
bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// An underscore inside a word is no emphasis; a colon before a space starts no emoji or link.
bool is_inert(char before, char c, char after) {
  if (c == '_') return is_word_character(before) && is_word_character(after);
  if (c == ':') return after == ' ';
  return is_word_character(c) || is_among(c, " .,;-+=/()'\"?%") ||
         static_cast<unsigned char>(c) >= 0x80;
}

// GitHub finds addresses, mentions and issue numbers after it has decoded character references, so
// only an element can break one up.
bool may_become_link(std::string_view line, std::size_t at) {
  const auto is_w = [](char c) { return c == 'w' || c == 'W'; };
  const char c = line[at];
  return c == '@' || (c == ':' && line[at + 1] == '/') ||
         (c == '#' && is_among(line[at + 1], "0123456789")) ||
         (c == '.' && at >= 3 && std::all_of(&line[at - 3], &line[at], is_w));
}

std::string slug_of(std::string_view name, std::string_view punctuation, bool reserved) {
  std::string slug;
  for (const char c : name.substr(0, longest_plain_name)) {
    const bool kept = is_lower_or_digit(c) || (!slug.empty() && is_among(c, punctuation));
    if (kept || is_capital(c)) {
      slug += kept ? c : static_cast<char>(c - 'A' + 'a');
    } else if (!slug.empty() && slug.back() != '_') {
      slug += '_';
    }
  }
  const bool plain = slug == name && !slug.empty() && slug.find(checksum_mark) == std::string::npos;
  if (plain && !reserved) return slug;
  boost::crc_32_type crc;
  crc.process_bytes(name.data(), name.size());
  return fmt::format("{}{}{:08x}", slug.empty() ? "x" : slug, checksum_mark, crc.checksum());
}

// The index's name, and those that Windows cannot check out.
bool is_reserved_file_name(std::string_view name) {
  constexpr std::array<std::string_view, 5> reserved{"readme", "con", "prn", "aux", "nul"};
  return std::find(reserved.begin(), reserved.end(), name) != reserved.end() ||
         (name.size() == 4 && (name.starts_with("com") || name.starts_with("lpt")) &&
          is_among(name[3], "0123456789"));
}

}  // namespace

std::string prose(std::string_view text) {
  const std::string line = ' ' + detail::printable(text) + ' ';
  std::string escaped;
  for (std::size_t i = 1; i + 1 < line.size(); ++i) {
    const char c = line[i];
    if (may_become_link(line, i)) {
      escaped += fmt::format("<span>{}</span>", c);
    } else if (is_inert(line[i - 1], c, line[i + 1])) {
      escaped += c;
    } else if (c == '<' || c == '>') {
      escaped += c == '<' ? "&lt;" : "&gt;";
    } else {
      escaped += fmt::format("&#{};", int{c});
    }
  }
  return escaped;
}

std::string prose_lines(std::string_view text) {
  std::string lines;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    lines += prose(text.substr(0, end)) + "<br>";
    text.remove_prefix(end + 1);
  }
  return lines + prose(text);
}

std::string code(std::string_view text) {
  const auto is_plain = [](char c) { return is_word_character(c) || is_among(c, "._-/:@#"); };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_plain)) {
    return fmt::format("`{}`", text);
  }
  return fmt::format("<code>{}</code>", prose(text));
}

std::string markdown_table(const std::vector<markdown_row>& rows) {
  std::string table;
  for (const markdown_row& row : rows) {
    const bool is_heading = table.empty();
    table += fmt::format("| {} |\n", fmt::join(row, " | "));
    if (is_heading) table += fmt::format("|{}|\n", fmt::join(markdown_row(row.size(), "---"), "|"));
  }
  return table;
}

std::string page_of(std::string_view suite) {
  return slug_of(suite, "_-", is_reserved_file_name(suite)) + ".md";
}

std::string site_anchor(std::string_view site) { return "site-" + slug_of(site, "._-", false); }

std::string model_anchor(std::string_view model) { return "model-" + slug_of(model, "._-", false); }

}  // namespace fencepost::ledger
