#!/usr/bin/env bash
# A program's main as a model.
source "$(dirname "$0")/common.sh"

$CXX -std=c++11 -pedantic -Wall -Wextra -Werror cxx/behaviours.cpp -o t

holds ./t
holds ./t -c library
holds ./t -c exit
expect 0 'exhausted.*still waiting' ./t -c left_waiting
expect 1 'deadlock' ./t -c deadlock
expect 1 'data-race.*behaviours\.cpp' ./t -c destructor
expect 1 'check failed: .*main returned 4.*printed: \| count is 1 \| and that is all [^|]*FAILED' ./t -c lost
expect 1 'check failed: .*exit with 5' ./t -c lost_exit
expect 3 'started before the test began' env EARLY_THREAD=1 ./t
expect 3 'time limit.*fewer threads' with '--time-limit 0.2' ./t -c long

expect 1 'count is 1.*main returned 4' paste_replay ./t -c "lost 'update"
expect 1 'main returned 4' paste_replay with '--stack-size 512 --spurious 2' ./t -c lost
expect 0 '^main $' with list ./t
expect 0 '"verdict": "exhausted"' with "check 'm'a\"*\" --json" ./t
expect 1 "removable.*FENCEPOST_ARGS='audit --suggest' \./t" with audit ./t
expect 2 "FENCEPOST_ARGS=list \./t -c x\` shows" with 'check other' ./t -c x
expect 2 "FENCEPOST_ARGS has a ' that is not closed" with "check 'main" ./t
expect 2 'chekc' with chekc ./t
expect 3 'more than 2 steps' with '--max-steps 2' ./t -c long

# A SARIF result always has a place: here main's first line, or with no line table the program.
place() { jq -r '.runs[0].results[0].locations[0].physicalLocation | .artifactLocation.uri, .region.startLine' "$1"; }
expect 3 'more than 2 steps' with '--max-steps 2 --sarif long.sarif' ./t -c long
expect 0 "^cxx/behaviours\.cpp $(grep -n '^int main' cxx/behaviours.cpp | cut -d: -f1) $" place long.sarif
strip -g t -o bare
expect 3 'more than 2 steps' with '--max-steps 2 --sarif bare.sarif' ./bare -c long
expect 0 '^bare 1 $' place bare.sarif

# A program with no thread is searched, and then has its ordinary run.
[[ $(./t -c alone 2>report) == 'on one thread' ]] || fail "the program's output is not its own"
holds cat report
expect 1 'main returned 1' ./t -c alone_weak_cas
holds with '--spurious 0' ./t -c alone_weak_cas
# One that the search cannot follow as far as its threads does not pass.
expect 3 'called fopen' ./t -c file
expect 3 'called fopen' ./t -c file_and_c11_thread
expect 3 'vacuous.*start of a thread' ./t -c file_if_real
expect 0 '^count is 2 and that is all $' env FENCEPOST_MODE=run ./t
expect 2 'use search or run' env FENCEPOST_MODE=walk ./t

$CXX -std=c++20 cxx/model.cpp -o models
expect 1 'FAILED: plain\.races' ./models
expect 0 '^plain\.races $' ./models list
