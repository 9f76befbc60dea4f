#!/usr/bin/env bash
# A user's project gets CTest tests for its models, targets for its ledger, and searches inside
# GoogleTest.
source "$(dirname "$0")/common.sh"

# A copy, since the ledger is written beside the sources.
cp -r "$here/own_test_suite" "their project"
"$CMAKE" -G Ninja -S "their project" -B "their build" -DCMAKE_PREFIX_PATH="$PREFIX"
cd "their build"
expect 8 'models_NOT_LISTED.*Not Run' ctest
"$CMAKE" --build .

expect 0 'Total Tests: 8' ctest --show-only
expect 8 'failed out of 8.*FAILED: . [0-9] - other.fails \(Failed\) . [0-9] - other.is_vacuous \(Failed\) . 8 - typo.models_NOT_LISTED \(Failed\) (Errors|$)' ctest
expect 8 "no model matches 'flags" ctest -R typo --output-on-failure
expect 0 'seconds 7: flag.is_set relacy exhausted.*out of 1' ctest -L second_opinion --verbose

expect 1 'ledger.json is missing' ninja models_check_proofs
ninja models_update_proofs
expect 0 'up to date' ninja models_check_proofs
echo edited >>"../their project/the proofs/flag.md"
expect 1 'flag.md is stale or edited' ninja models_check_proofs

./tests --gtest_brief=1 --gtest_shuffle --gtest_random_seed=1 --gtest_repeat=3
