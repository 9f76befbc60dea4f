// The links from a ledger's pages to the source. They are defined at the foot of each page, and
// `prove --check` does not compare them, since they change whenever a line moves.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <fencepost/result.hpp>

namespace fencepost::ledger {

// A relative address, such as "../../src/stack.hpp#L12", from a page in that directory.
std::string address_of(const source_place& place, const std::filesystem::path& directory);
// Without characters that would end a link, or mean something in one.
std::string escaped_path(std::string_view path);

// The line that gives a target to "[text][label]".
std::string link_definition(std::string_view label, std::string_view address);
// The page with each such line cut down to its label.
std::string without_link_targets(std::string_view page);

}  // namespace fencepost::ledger
