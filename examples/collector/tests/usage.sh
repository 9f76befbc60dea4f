#!/usr/bin/env bash
# The options, the summary and the errors.
source "$(dirname "$0")/common.sh"

expect 0 'Example:' --help
expect 2 '--seconds is required'
for seconds in 0 -1 nan inf; do expect 2 '--seconds must be above 0' --seconds "$seconds"; done
expect 2 '--threads' --seconds 1 --threads 0
expect 2 '--threads' --seconds 1 --threads -1
expect 2 '--heap-mb' --seconds 1 --heap-mb 5000
expect 2 '--heap-mb must be at least 6' --seconds 1 --threads 8 --heap-mb 5
expect 2 'the name is empty' --seconds 1 --record ''
expect 2 "$scratch/missing/gc.jfr" --seconds 1 --record "$scratch/missing/gc.jfr"

expect 0 'cycles: 1' --seconds 1e-9
expect 0 'OK' --seconds 0.2 --threads 64
expect 0 'time paced' --seconds 0.5 --threads 1 --heap-mb 2
for name in cycles 'objects checked' 'bytes moved'; do
  (($(figure "$name") > 0)) || fail "no $name: $(<"$scratch/output")"
done
