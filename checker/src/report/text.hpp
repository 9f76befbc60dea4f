// What the reports share: safe spellings of a user's text, counts and aligned tables.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace fencepost::detail {

// One line of valid UTF-8: control characters and stray bytes are spelled as in C.
std::string printable(std::string_view text);

// Each line of `text`, printable, ended by a newline; those after the first begin with `indent`.
std::string printable_lines(std::string_view text, std::string_view indent);

// For the inside of a quoted label.
std::string escape_dot(std::string_view text);
std::string escape_mermaid(std::string_view text);

std::string with_commas(std::uint64_t number);                     // "1,024"
std::string counted(std::uint64_t number, std::string_view noun);  // "1 model", "2 models"

std::size_t width_of(std::string_view text);  // in code points

// Left-aligned columns. A column with nothing in it takes no room, and a row of one cell spans
// the table.
using table_row = std::vector<std::string>;
std::string align_table(const std::vector<table_row>& rows, std::string_view indent);

}  // namespace fencepost::detail
