// The manual's samples that have a main function.
#pragma once

#include <iostream>
#include <vector>

namespace manual {

struct program {
  program(const char* where, int (*function)(), int wanted)
      : place(where), run(function), status(wanted) {
    all.push_back(this);
  }

  const char* place;
  int (*run)();
  int status;

  static inline std::vector<const program*> all;
};

inline bool programs_exit_as_marked() {
  bool as_marked = !program::all.empty();
  for (const program* each : program::all) {
    std::cout << "running " << each->place << std::endl;
    const int status = each->run();
    if (status == each->status) continue;
    std::cout << each->place << " returned " << status << ", not " << each->status << '\n';
    as_marked = false;
  }
  return as_marked;
}

}  // namespace manual
