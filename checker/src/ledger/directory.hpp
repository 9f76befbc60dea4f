// A ledger on disk. Each function throws an exception that names the file, if one cannot be read or
// written.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ledger/pages.hpp"
#include "ledger/record.hpp"

namespace fencepost::ledger {

record load(const std::filesystem::path& directory);

// The pages of an earlier ledger that are not among these files.
std::vector<std::string> obsolete_pages(const std::filesystem::path& directory,
                                        const file_set& files);

// Makes the directory hold this ledger, and removes the pages of an earlier one. Other files are
// left alone, and if one of them is in the way, nothing changes. No file is replaced until all have
// been written in full, and two calls at once take turns.
void store(const std::filesystem::path& directory, const file_set& files);

struct difference {
  std::string file{};
  std::string what{};             // "is missing"; may run to several lines
  bool is_only_in_links = false;  // to the source, whose lines have moved
};

// Empty if the directory holds these files, byte for byte, and no others but litter.
std::vector<difference> compare(const std::filesystem::path& directory, const file_set& files);

}  // namespace fencepost::ledger
