// Runs a litmus test as the body of a model.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "litmus/syntax/test.hpp"

namespace fencepost::litmus {

// A fault that shows only when the test runs, such as a division by zero, is a failed check.
class interpreter {
 public:
  // Each access has `file` and its line as its place. A loop's body runs at most `unroll` times.
  interpreter(const test& program, const char* file, std::span<const term> observed, int unroll)
      : test_(program), file_(file), observed_(observed), unroll_(unroll) {}

  // One execution, which observes the final values of the terms.
  void run();

  // Those values, from the outcome of an execution.
  std::vector<value> final_values(std::string_view outcome) const;

  // The line of a loop at which some execution was discarded, or zero.
  int cut_line() const { return cut_line_; }

 private:
  class machine;

  const test& test_;
  const char* file_;
  std::span<const term> observed_;
  int unroll_;
  int cut_line_ = 0;
};

}  // namespace fencepost::litmus
