# shellcheck shell=bash
# Sourced by each test here, whose first argument is the folder of a release.
set -euo pipefail

# shellcheck disable=SC2034 # The tests use it.
stored=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# run STATUS COMMAND...: the command exits so. What it prints is left in $output.
run() {
  local status=0
  output=$("${@:2}" 2>"$scratch/errors") || status=$?
  ((status == $1)) || fail "${*:2} exited with $status, not $1: $output $(<"$scratch/errors")"
}
