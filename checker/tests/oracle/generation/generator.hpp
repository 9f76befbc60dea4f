// rapidcheck generators of programs.
#pragma once

#include <ostream>

#include <rapidcheck/Gen.h>

#include "program.hpp"

namespace fencepost::oracle {

// Programs of 2 to 4 threads, with at most some thousands of executions. Most follow a shape in
// which an ordering rule decides the result, with a few random operations added.
rc::Gen<program> programs();

struct strengthening {
  program weaker{};
  program stronger{};  // differs in one order, or in none if all are seq_cst
};

rc::Gen<strengthening> strengthenings();

std::ostream& operator<<(std::ostream& out, const strengthening& shown);

}  // namespace fencepost::oracle
