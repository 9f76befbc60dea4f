#!/usr/bin/env bash
# In both builds, an atomic takes 8 bytes but not 16, and the error says why.
source "$(dirname "$0")/common.sh"

# compile SIZE FLAG...
compile() {
  "$CXX" "${@:2}" -fsyntax-only -x c++ - <<SOURCE
#include <fencepost/sync.hpp>
struct value { char bytes[$1]; };
fencepost::atomic<value> word;
SOURCE
}

compile 8 "${native[@]}"
compile 8 "${checked[@]}"
expect 1 'up to 8 bytes' compile 16 "${native[@]}"
expect 1 'up to 8 bytes' compile 16 "${checked[@]}"
