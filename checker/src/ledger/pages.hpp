// A ledger as files: an index, a page for each suite, and the record.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ledger/compile.hpp"
#include "ledger/record.hpp"

namespace fencepost::ledger {

using file_set = std::map<std::string, std::string>;  // contents by name

file_set render(const evidence& compiled);

// A page's first line. It names the file, so that a user's copy is not taken for the original.
std::string page_mark(std::string_view file);

// A heading, a row for each suite and one of totals: models, and sites by status. The suites of
// known bugs come after the totals, and are left out of them.
std::vector<std::vector<std::string>> tally(
    const record& recorded, const std::function<std::string(const std::string&)>& title_of);

std::string index_page(const record& recorded);
std::string suite_page(const evidence& compiled, const std::string& suite);

}  // namespace fencepost::ledger
