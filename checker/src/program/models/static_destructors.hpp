// What the program's own code has arranged, before main, to run at its exit.
#pragma once

#include <vector>

namespace fencepost::program {

struct static_destructor {
  void (*run)(void*);
  void* object;
};

// The last runs first. Those of prebuilt shared libraries are left out.
std::vector<static_destructor> static_destructors();

}  // namespace fencepost::program
