#!/usr/bin/env bash
# without_exceptions.sh COMPILER: every header compiles by itself with neither exceptions nor RTTI,
# and a broken precondition then goes to the failure handler.
source "$(dirname "$0")/common.sh"

flags=(-std=c++20 -fno-exceptions -fno-rtti -Wall -Wextra -Werror -I"$SOURCE/primitives/include")
for header in "$SOURCE"/primitives/include/fencepost/*.hpp; do
  echo "#include <fencepost/${header##*/}>" >"${header##*/}.cpp"
done
"$1" "${flags[@]}" -fsyntax-only ./*.hpp.cpp
"$1" "${flags[@]}" "$here/without_exceptions.cpp" -pthread -o program
expect 7 '^handler: epoch_domain: max_handles is 0' ./program
