// What the tests of the audit and the ledger share.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "../cli/program.hpp"

namespace audit_test {

namespace fs = std::filesystem;
using cli_test::arguments;
using cli_test::finished;
using testing::HasSubstr;
using testing::Not;

inline finished known(const arguments& words) { return cli_test::run(words, AUDIT_KNOWN_ANSWERS); }

inline finished awkward(const arguments& words, const char* edit = "") {
  setenv("AUDIT_EDIT", edit, 1);
  return cli_test::run(words, AUDIT_AWKWARD);
}

inline std::string read_whole(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

inline void write_whole(const fs::path& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
}

inline std::string replaced(std::string text, const std::string& old, const std::string& with) {
  EXPECT_THAT(text, HasSubstr(old));
  for (std::size_t at = text.find(old); at != std::string::npos;
       at = text.find(old, at + with.size())) {
    text.replace(at, old.size(), with);
  }
  return text;
}

inline std::map<std::string, std::string> files_in(const fs::path& directory) {
  std::map<std::string, std::string> files;
  for (const fs::directory_entry& each : fs::directory_iterator(directory)) {
    files[each.path().filename()] = read_whole(each.path());
  }
  return files;
}

class in_scratch_directory : public testing::Test {
 protected:
  in_scratch_directory() : root_(fs::temp_directory_path() / "fencepost-XXXXXX") {
    cli_test::succeeded(mkdtemp(root_.data()) == nullptr ? -1 : 0, "mkdtemp");
  }
  ~in_scratch_directory() override { fs::remove_all(root_); }

  std::string path(const std::string& name) const { return root_ + '/' + name; }

 private:
  std::string root_;
};

}  // namespace audit_test
