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

// Makes the directory hold this ledger, and removes the pages of an earlier one. Other files are
// left alone, and if one of them is in the way, nothing changes. No file is replaced until all have
// been written in full.
void store(const std::filesystem::path& directory, const file_set& files);

struct difference {
  std::string file{};
  std::string what{};  // "is missing"; may run to several lines
};

// Empty if the directory holds these files, byte for byte, and no others.
std::vector<difference> compare(const std::filesystem::path& directory, const file_set& files);

}  // namespace fencepost::ledger
