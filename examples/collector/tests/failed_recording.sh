#!/usr/bin/env bash
# A recording that cannot be written fails the run, at its start, in its middle or at its end.
source "$(dirname "$0")/common.sh"

expect 2 /dev/full --seconds 0.1 --record /dev/full
for seconds in 0.5 1000; do
  (
    ulimit -f 2
    expect 2 'File too large' --seconds "$seconds" --record "$scratch/gc.jfr"
  )
  if grep -q OK "$scratch/output"; then fail "a run that lost its recording said OK"; fi
done

# The recording must not take the place of a closed standard output.
if "$collector" --seconds 0.1 --record "$scratch/closed.jfr" >&-; then fail "closed output passed"; fi
[[ ! -e $scratch/closed.jfr ]] || fail "the run began with no standard output"
