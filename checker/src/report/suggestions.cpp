#include "report/suggestions.hpp"

#include <fmt/format.h>

#include "support/invocation.hpp"
#include "support/shell_words.hpp"

namespace fencepost::detail {

std::string command_to_paste(std::string_view program, std::string_view arguments) {
  const auto& [own_words, bounds] = this_invocation();
  const std::string all = std::string(arguments) + (arguments == "list" ? "" : bounds);
  if (own_words.empty()) return fmt::format("{} {}", shell_word(program), all);
  std::string command = "FENCEPOST_ARGS=" + shell_word(all);
  for (const std::string& word : own_words) command += ' ' + shell_word(word);
  return command;
}

std::string mention_of(std::string_view arguments) {
  return fmt::format("`{}`", this_invocation().own_words.empty() ? std::string(arguments)
                                                                 : command_to_paste("", arguments));
}

}  // namespace fencepost::detail
