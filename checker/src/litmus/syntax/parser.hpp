// Reads herd's C litmus format. This directory needs only fmt, so a fuzzer can link it alone.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "litmus/syntax/test.hpp"

namespace fencepost::litmus {

inline constexpr std::size_t max_file_size = std::size_t{4} << 20;
inline constexpr int max_nesting = 500;
inline constexpr int max_thread_count = 32;
inline constexpr std::size_t max_variables = 1000;  // locations, and registers in each thread

// A fault in a test, which what() describes without naming the file or the line.
class bad_test : public std::runtime_error {
 public:
  bad_test(int line, const std::string& cause) : std::runtime_error(cause), line_(line) {}

  int line() const { return line_; }

 private:
  int line_;
};

// Throws bad_test.
test parse(std::string_view text);

}  // namespace fencepost::litmus
