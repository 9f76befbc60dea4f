// A file that a command writes whole, once its searches are over.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace fencepost::cli {

class report_file {
 public:
  // Throws if the file cannot be written. It leaves nothing behind, and an earlier report whole.
  explicit report_file(std::string path);

  const std::string& path() const { return path_; }

  // Whether write() would replace that file, however it is spelled and whether or not it exists.
  bool replaces(const std::filesystem::path& other) const;

  // If this throws for a lack of space, an earlier report is still whole.
  void write(std::string_view text) const;

 private:
  int require(int returned) const;
  bool try_write_by_renaming(std::string_view text) const;
  void write_in_place(std::string_view text) const;

  std::string path_;
  std::filesystem::path target_;  // with every link followed
  bool is_stream_ = false;        // a device, a pipe or an open descriptor, which is only added to
};

}  // namespace fencepost::cli
