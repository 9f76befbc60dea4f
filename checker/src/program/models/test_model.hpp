// What the model of a main and the model of a GoogleTest test have in common.
#pragma once

#include <functional>
#include <string>

#include <fencepost/model.hpp>

namespace fencepost::program {

// A model with bounds that suit a real test. Its end is that of a process, so other threads may
// still be waiting then, and its failure shows what that execution printed.
model make_test_model(std::string name, std::function<void()> body, source_place place = {});

}  // namespace fencepost::program
