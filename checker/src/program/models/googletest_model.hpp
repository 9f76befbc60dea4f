// One GoogleTest test as a model.
#pragma once

#include <fencepost/model.hpp>

#include "program/models/googletest_types.hpp"

namespace fencepost::program::googletest {

// Each execution does what the program would with a filter for this test alone: it sets up the
// environments, the suite and the fixture, runs the body, and tears them down.
model make_model_of(const test_suite& suite, const test_info& described);

}  // namespace fencepost::program::googletest
