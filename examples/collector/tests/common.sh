# shellcheck shell=bash
# Sourced by each test, whose first argument is fencepost-collector.
set -euo pipefail

# shellcheck disable=SC2034 # The tests use it.
collector=$1
scratch=$(mktemp -d)
started=
clean_up() {
  [[ -z $started ]] || kill "$started" 2>/dev/null || true
  rm -rf "$scratch"
}
trap clean_up EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect STATUS TEXT ARGUMENT...: the collector ends with that status, and prints the text.
expect() {
  local status=0
  "$collector" "${@:3}" >"$scratch/output" 2>&1 || status=$?
  if ((status != $1)) || ! grep -qF -- "$2" "$scratch/output"; then
    fail "'${*:3}' should give status $1 and '$2'; it gave $status and: $(<"$scratch/output")"
  fi
}

# figure NAME: the number on that line of the last summary.
figure() { sed -n "s/^$1: \([0-9]*\).*/\1/p" "$scratch/output"; }
