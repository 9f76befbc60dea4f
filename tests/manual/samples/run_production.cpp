// Runs the manual's samples that use real atomics.
#include "production.hpp"
#include "programs.hpp"

// The samples, after the headers that they include.
#include "production.cpp"

int main() { return manual::programs_exit_as_marked() ? 0 : 1; }
