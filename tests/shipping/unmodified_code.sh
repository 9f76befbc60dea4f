#!/usr/bin/env bash
# The example keeps its verdicts in a project that has flags of its own, and under Clang.
source "$(dirname "$0")/common.sh"

# configure_example DIRECTORY COMPILER ARGUMENT...
configure_example() {
  CXX=$2 "$CMAKE" -G Ninja -S "$SOURCE/examples/ring" -B "$1" -DCMAKE_PREFIX_PATH="$PREFIX" "${@:3}"
}

has_the_verdicts() {
  "$CMAKE" --build "$1"
  expect 1 'delivers_a_value rc11 exhausted.*reuses_a_slot rc11 failed.*plain read at ring\.hpp:' \
    "$1/models" check --engine rc11
}

configure_example gcc g++ -DCMAKE_BUILD_TYPE=Release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=ON \
  -DCMAKE_CXX_STANDARD=17 -DCMAKE_CXX_FLAGS='-fsanitize=address,undefined --coverage -Wall -Werror'
has_the_verdicts gcc

# As an option of the directory, which CMake merges with an equal one of ours.
echo 'add_compile_options(-fsanitize=thread)
add_link_options(-fsanitize=thread)' >tsan.cmake
configure_example clang clang++ -DCMAKE_PROJECT_INCLUDE="$SCRATCH/tsan.cmake"
has_the_verdicts clang

expect 1 'needs_the_package_libzydis-dev' configure_example bare g++ -DFENCEPOST_ZYDIS=OFF
