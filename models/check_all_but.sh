#!/usr/bin/env bash
# check_all_but.sh PROGRAM MODEL...
#
# Checks the program's models under rc11, less those named, which take too long for a test.
# `PROGRAM check` runs them all.
set -euo pipefail

slow=("${@:2}")
printf 'Left out as too slow: %s\n' "${slow[@]}"
quick=$("$1" list | grep --invert-match --line-regexp --fixed-strings "${slow[@]/#/--regexp=}")
mapfile -t quick <<<"$quick"
exec "$1" check --engine rc11 "${quick[@]}"
