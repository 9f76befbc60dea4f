// Registers a specification as a test. Only property.cpp pays for rapidcheck and GoogleTest.
#pragma once

#include <fencepost/scenario/search.hpp>

struct scenario_property {
  // It draws `effort` times as many scenarios as a sequential property has cases.
  scenario_property(const char* name, fencepost::any_specification (*describe)(), int effort,
                    const fencepost::scenario_options& options);
};
