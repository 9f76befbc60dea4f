#!/usr/bin/env bash
# failed_output.sh PROGRAM ARGUMENT...: a program whose output is lost says so, and exits 2.
source "$(dirname "$0")/common.sh"

full() { "$@" >/dev/full; }
closed() { "$@" >&-; }

for lost in full closed; do
  expect 2 'cannot write to standard output' $lost "$1" --help
  expect 2 'cannot write to standard output' $lost "$1" --version
  # A long run must not begin.
  (($# == 1)) || expect 2 'cannot write to standard output' $lost timeout 60 "$@"
done
