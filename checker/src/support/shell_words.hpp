// Words as a POSIX shell reads them.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fencepost::detail {

// Quoted only if a shell needs it.
inline std::string shell_word(std::string_view text) {
  constexpr std::string_view plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
  if (!text.empty() && text.find_first_not_of(plain) == text.npos) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

// Expands nothing. wordexp() would replace a filter such as stack.* by the names of files, and has
// no flag against that. Throws std::invalid_argument, whose text goes on a sentence that names the
// source.
inline std::vector<std::string> split_shell_words(std::string_view text) {
  const auto is_one_of = [](char c, std::string_view set) { return set.find(c) != set.npos; };
  std::vector<std::string> words;
  std::optional<std::string> word;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && is_one_of(c, " \t\r\n")) {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    const bool escapes = c == '\\' && quote != '\'';
    if (escapes && ++at == text.size()) throw std::invalid_argument("ends with a backslash");
    if (escapes && text[at] == '\n') continue;
    if (!word) word.emplace();
    if (escapes) {
      if (quote != 0 && !is_one_of(text[at], "\"\\$`")) *word += c;
      *word += text[at];
    } else if (quote == 0 ? is_one_of(c, "'\"") : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      *word += c;
    }
  }
  if (quote != 0)
    throw std::invalid_argument(std::string("has a ") + quote + " that is not closed");
  if (word) words.push_back(*word);
  return words;
}

}  // namespace fencepost::detail
