// Whether a build system is running this program, and so may read its output and its status.
#pragma once

#include <cstdint>

namespace fencepost::program {

enum class runner : std::uint8_t {
  user,       // or a test runner, or anything unknown
  build,      // the program may be a generator or a test
  configure,  // the program is a probe
};

runner who_runs_this_program();

}  // namespace fencepost::program
