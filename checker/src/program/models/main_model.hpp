// A program's main as the model `main`.
#pragma once

#include <cstdint>

#include <fencepost/model.hpp>

#include "program/entry_points.hpp"

namespace fencepost::program {

struct main_call {
  main_function* function;
  int argc;
  char** argv;
  char** environment;
};

// Each execution ends as the process would, with the destructors of static objects.
model make_main_model(const main_call& call);

// The same, but vacuous if it starts no thread.
model with_thread_required(model made);

// What a short search of that model finds, which stops at the first thread.
enum class first_look : std::uint8_t {
  starts_thread,
  holds,
  fails,       // in a way that an ordinary run might not show
  has_status,  // it ends with a status other than 0, and would in an ordinary run
  is_refused,
  is_long,
};

first_look take_first_look(const main_call& call);

}  // namespace fencepost::program
