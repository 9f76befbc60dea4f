#!/usr/bin/env bash
# The JDK's own tool reads a 3-second recording in three ways, and finds what the collector counted.
source "$(dirname "$0")/common.sh"

recording=$scratch/gc.jfr
expect 0 'events lost: 0' --seconds 3 --record "$recording"
cycles=$(figure cycles)

jfr summary "$recording" >"$scratch/summary"
jfr print "$recording" >"$scratch/text"
jfr print --json "$recording" >"$scratch/json"
jq -r '.recording.events[].type' "$scratch/json" >"$scratch/types"

for type in collector.{Cycle,Pause,Evacuation}; do
  summed=$(awk -v type="$type" '$1 == type { print $2 }' "$scratch/summary")
  ((summed > 0)) || fail "the summary has no $type"
  [[ $(grep -c "^$type {" "$scratch/text") == "$summed" ]] || fail "print differs on $type"
  [[ $(grep -cx "$type" "$scratch/types") == "$summed" ]] || fail "print --json differs on $type"
  echo "$type: $summed"
done

jq -e --argjson cycles "$cycles" --argjson checked "$(figure 'objects checked')" '
  [.recording.events[] | select(.type == "collector.Cycle").values] |
  (map(.number) | sort) == [range(1; $cycles + 1)] and (map(.reachableObjects) | add) == $checked
' "$scratch/json" >/dev/null || fail "the recorded cycles are not the $cycles that ran"
