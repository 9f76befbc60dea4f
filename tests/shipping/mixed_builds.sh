#!/usr/bin/env bash
# A model cannot call code that was compiled for production, whose atomics the checker would not see.
source "$(dirname "$0")/common.sh"

"$CXX" "${native[@]}" -c "$here/counter.cpp" -o native_function.o
"$CXX" "${native[@]}" -DCALLER -c "$here/counter.cpp" -o native_caller.o
"$CXX" "${checked[@]}" -DCALLER -c "$here/counter.cpp" -o checked_caller.o

"$CXX" native_caller.o native_function.o -o same
./same
expect 1 'undefined [a-z: ]*.?increment\(fencepost::checked::atomic<int>' \
  "$CXX" checked_caller.o native_function.o -o mixed
