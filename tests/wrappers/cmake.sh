#!/usr/bin/env bash
# The wrappers as the compilers, and then the target fencepost::instrumented.
source "$(dirname "$0")/common.sh"

with '--json' "$CMAKE" -G Ninja -S c -B wrapped -DCMAKE_BUILD_TYPE=Release
"$CMAKE" --build wrapped
holds wrapped/mailbox_test
races wrapped/mailbox_test weakly

CC=clang CXX=clang++ "$CMAKE" -G Ninja -S c -B linked -DWITH_TARGET=ON -DCMAKE_PREFIX_PATH="$PREFIX"
with '--json' "$CMAKE" --build linked
holds linked/mailbox_test
races linked/mailbox_test weakly
expect 0 '100% tests passed.*other\.fails \(Disabled\).*other\.skips \(Skipped\)' \
  ctest --test-dir linked -E bad
expect 8 '4 tests failed out of 5' ctest --test-dir linked -R bad
