// Open files, and the errors of system calls.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "reader/memory.hpp"

namespace fencepost::inspect {

[[noreturn]] inline void throw_errno(const std::string& attempt, int code = errno) {
  throw inspect_error(attempt + ": " + std::generic_category().message(code));
}

class input_file {
 public:
  // Does not wait for a pipe's writer. On failure is_open() is false, and errno says why.
  explicit input_file(const std::string& path)
      : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

}  // namespace fencepost::inspect
