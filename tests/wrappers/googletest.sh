#!/usr/bin/env bash
# Each test as a model, with Debian's GoogleTest and with a shared one built from source.
source "$(dirname "$0")/common.sh"

$CXX -std=c++14 -c googletest/suite.cpp
$CXX suite.o -lgmock -lgtest_main -lgtest -o prebuilt

from=/usr/src/googletest/googletest
$CXX -fPIC -shared -I$from $from/src/gtest-all.cc $from/src/gtest_main.cc -o libown.so
$CXX suite.o -lgmock -L. -lown -Wl,-rpath,"$PWD" -o shared

for suite in ./prebuilt ./shared; do
  expect 0 'is_set_up rc11 exhausted.*SKIPPED.*not today.*typed/1\.starts_at_zero.*5 models.* OK' \
    $suite --gtest_filter='-*bad*'
  expect 1 'if_false/0 rc11 failed.*if_false/1 rc11 exhausted' $suite --gtest_filter='each/*'
  expect 1 'never called' $suite --gtest_filter='bad_mock.*'
  expect 3 'is a death test' $suite --gtest_filter='bad_death.*'
done

expect 3 'every model was skipped' ./prebuilt --gtest_filter=other.skips
expect 3 'incomplete.*called GTEST_SKIP' ./prebuilt --gtest_filter='bad_skip.*:fixture.*'
expect 2 'no enabled test matches' ./prebuilt --gtest_filter='nothing.*'
expect 2 'no enabled test matches' ./prebuilt --gtest_filter='*DISABLED*'
expect 1 'FAILED' ./prebuilt --gtest_filter='*DISABLED*' --gtest_also_run_disabled_tests
expect 0 'fixture\. is_set_up' with "'" ./prebuilt --gtest_list_tests
expect 0 'typed/1\.starts_at_zero $' env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=1 \
  GTEST_FILTER='typed*' FENCEPOST_ARGS=list ./prebuilt
expect 1 'if_false/0.*Expected equality' paste_replay ./prebuilt --gtest_filter='each/*'
expect 1 FAILED with '--sarif report.sarif' ./prebuilt --gtest_filter='*bad*:each/*'
expect 0 '^googletest/suite\.cpp $' jq -r \
  '[.runs[0].results[].locations[0].physicalLocation.artifactLocation.uri] | unique[]' report.sarif
with '--json fixture.*' ./prebuilt | jq -e . >/dev/null
expect 1 FAILED ./prebuilt --gtest_filter='each/*' --gtest_output=xml:report.xml
grep -q '<failure' report.xml || fail "the XML report has no failure"

$CXX googletest/reports.cpp -lgtest_main -lgtest -o reports
expect 1 'check failed: Expected: \(8\.0\) <' ./reports --gtest_filter='*.prints_a_double'
expect 1 'plain read at reports\.cpp:' ./reports --gtest_filter='*.races_in_an_assertion'
expect 1 'race on std::cout' ./reports --gtest_filter='*.races_on_a_stream'
expect 0 'NOT PROVED.*counts_for_ever' with '--max-steps 1000' ./reports --gtest_filter='*.counts_for_ever'
expect 3 'is bounded: the loop at reports' with 'audit --max-steps 1000' ./reports --gtest_filter='*.counts_for_ever'
