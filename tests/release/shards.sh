#!/usr/bin/env bash
# shards.sh FOLDER PROGRAM: the stored shards merge to what the release made of them.
source "$(dirname "$0")/common.sh"

results() {
  jq -S '.models[] | {name, engine, verdict, ok, memory, executions, blocked, outcomes, reached,
                      failure: (.failure | if . then {kind, message, replay, file, line} else . end)}'
}

run 1 "$2" merge "$stored"/shards/{1,2}.json --json
diff -u <(results <"$stored/shards/merged.json") <(results <<<"$output") ||
  fail "the merge differs from the release's"
named=$(jq -c '[.models[] | select(.verdict != "skipped") | [.engine, .memory_model]] | unique' <<<"$output")
[[ $named == '[["rc11","rc11"],["relacy",null]]' ]] || fail "the memory models are $named"

# Only the trace of fails.race has these: the steps at fault, with their labels and values.
run 1 "$2" merge "$stored"/shards/{1,2}.json
for step in 'letter.*7.*seam\.cpp:201' 'full.*true.*seam\.cpp:205'; do
  grep -qE "$step" <<<"$output" || fail "the trace has no step like /$step/: $output"
done
