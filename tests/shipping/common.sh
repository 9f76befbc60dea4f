# shellcheck shell=bash
# Sourced by each test here. CMakeLists.txt sets CXX, CMAKE, SOURCE, BUILD, PREFIX and SCRATCH.
set -euo pipefail

here=$SOURCE/tests/shipping
native=(-std=c++20 "-I$SOURCE/primitives/include")
# shellcheck disable=SC2034
checked=("${native[@]}" -DFENCEPOST_CHECKED "-I$SOURCE/checker/include")

rm -rf "${SCRATCH:?}"
mkdir -p "$SCRATCH"
cd "$SCRATCH"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect STATUS PATTERN COMMAND...: the command exits so, and its output, as one line, matches.
expect() {
  local output status=0
  output=$("${@:3}" 2>&1) || status=$?
  ((status == $1)) || fail "${*:3} exited with $status, not $1: $output"
  [[ $(tr -s '\n ' ' ' <<<"$output") =~ $2 ]] || fail "${*:3} did not print /$2/: $output"
}

ctest() { "$(dirname "$CMAKE")/ctest" "$@"; }

# configure PROJECT DIRECTORY ARGUMENT...
configure() { "$CMAKE" -G Ninja -S "$here/$1" -B "$2" "${@:3}"; }

# The same, as on a machine with none of the checker's packages.
configure_bare() {
  configure "$@" --no-warn-unused-cli -DCMAKE_DISABLE_FIND_PACKAGE_{Boost,fmt,CLI11,nlohmann_json}=ON \
    -DCMAKE_FIND_ROOT_PATH="$SCRATCH/nothing" -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY
}
