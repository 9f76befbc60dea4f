// The real compiler.
#pragma once

#include "words.hpp"

namespace fencepost::wrapper {

class compiler {
 public:
  // The one that FENCEPOST_CC or FENCEPOST_CXX names. Otherwise GCC, or failing that Clang.
  // These throw std::runtime_error.
  explicit compiler(bool for_cxx);

  bool is_clang() const;
  [[noreturn]] void run(const words& arguments) const;

 private:
  const char* variable_;
  words command_;  // may begin with a launcher, such as ccache
};

}  // namespace fencepost::wrapper
