#!/usr/bin/env bash
# ledger.sh FOLDER PROGRAM: `prove` takes the stored ledger for its own and replaces it, and `diff`
# finds the same orders, sites and models in the two. formats_test.cpp reads every field.
source "$(dirname "$0")/common.sh"

cp -r "$stored/ledger" "$scratch/ledger"
run 1 "$2" prove 'holds.*' --check "$scratch/ledger"
grep -qF 'was made under the memory model rc11, but this run used rc11-lb' <<<"$output" ||
  fail "the check does not say that the memory model has changed: $output"
run 0 "$2" prove 'holds.*' --out "$scratch/ledger"
run 0 "$2" diff "$stored/ledger" "$scratch/ledger"
if grep -E '^#+ (Orders changed|(Sites|Models) (added|removed))' <<<"$output"; then
  fail "the stored ledger is not of these models: $output"
fi
