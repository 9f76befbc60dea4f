// A GoogleTest program. Its main runs once, for real, as far as RUN_ALL_TESTS(). There each test
// that GoogleTest would run becomes a model, and the checker's command takes over.
#pragma once

#include "program/models/command_line.hpp"

namespace fencepost::program::googletest {

bool is_linked();

// `given` must last as long as the process.
void search_when_tests_run(const command_line& given);

}  // namespace fencepost::program::googletest
