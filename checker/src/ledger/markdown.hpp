// GitHub's Markdown, and the names of pages and anchors. A user's text stays text in all of them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fencepost::ledger {

// These give one line, fit for a table cell, a heading or a link, though not for a line's start.
std::string prose(std::string_view text);
std::string prose_lines(std::string_view text);  // with a break for each newline
std::string code(std::string_view text);

// The first row is the heading. Cells are Markdown already.
using markdown_row = std::vector<std::string>;
std::string markdown_table(const std::vector<markdown_row>& rows);

// A plain name is kept. Any other is cut down to safe characters and gains a checksum, so that
// names stay apart even where case is ignored.
std::string page_of(std::string_view suite);
std::string site_anchor(std::string_view site);
std::string model_anchor(std::string_view model);

}  // namespace fencepost::ledger
