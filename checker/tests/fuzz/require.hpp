#pragma once

#include <cstdio>
#include <cstdlib>

// libFuzzer keeps the input on which a harness aborts.
inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", claim);
  std::abort();
}
