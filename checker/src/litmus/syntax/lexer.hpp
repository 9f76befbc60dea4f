// Splits a litmus file into its name and its tokens.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace fencepost::litmus {

struct token {
  enum class kind : std::uint8_t { word, number, symbol, end };

  kind type = kind::end;
  int line = 0;
  std::string_view text{};
};

struct lexed_file {
  std::string_view name{};
  std::vector<token> tokens{};  // from the initial state's brace; the last is an `end`
};

// The result points into `text`. Throws bad_test.
lexed_file lex(std::string_view text);

}  // namespace fencepost::litmus
