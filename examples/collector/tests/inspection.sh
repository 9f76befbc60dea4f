#!/usr/bin/env bash
# fencepost-inspect reads a running collector 1,000 times, and never reports a torn flip.
source "$(dirname "$0")/common.sh"
inspect=$2
reads=1000

# One mutator in a small heap gives the most flips for the least processor time.
mkfifo "$scratch/pipe"
"$collector" --seconds 600 --threads 1 --heap-mb 2 --allow-inspect >"$scratch/pipe" &
started=$!
exec 3<"$scratch/pipe"
read -r line <&3
[[ $line == "pid: $started" ]] || fail "the collector began with '$line'"

# Status 3 says that the collector was descheduled in mid-flip. That is honest, but not a reading.
refused=0
for ((made = 0; made < reads;)); do
  status=0
  "$inspect" "$started" --json >"$scratch/one" || status=$?
  if ((status == 0)); then
    IFS= read -rd '' reading <"$scratch/one" || true
    printf '%s\n' "$reading"
    ((++made))
  else
    ((status == 3 && ++refused < reads)) || fail "fencepost-inspect ended with status $status"
  fi
done >"$scratch/readings"

jq -es 'last.bitmaps | map(.name) == ["object_starts", "checked"]' "$scratch/readings" >/dev/null ||
  fail "the bitmaps are not exported"

kill "$started"
wait "$started" || fail "the collector did not stop cleanly"
started=

jq -r '.globals | [.phase, .sequence_number, .offset_mask, .metadata_mask, .good_mask, .bad_mask,
                   .weak_bad_mask] | map(.value) | join(" ")' "$scratch/readings" >"$scratch/values"
(($(wc -l <"$scratch/values") == reads)) || fail "there are not $reads readings"

while read -r phase sequence offsets metadata good bad weak_bad; do
  seen="phase $phase, sequence number $sequence, good $good, bad $bad, weak-bad $weak_bad"
  ((good != 0 && (good & bad) == 0 && (good | bad) == metadata)) || fail "no partition: $seen"
  marked0=$((offsets + 1))
  ((good == marked0 << (phase == 2 ? 2 : 1 - sequence % 2))) || fail "the wrong colour: $seen"
  ((weak_bad == (3 * marked0 & ~good))) || fail "the wrong weak-bad mask: $seen"
done <"$scratch/values"

flips=$(($(uniq "$scratch/values" | wc -l) - 1))
colours=$(cut -d' ' -f5 "$scratch/values" | sort -u | wc -l)
echo "$reads readings, $refused refused; the state changed $flips times, among $colours good colours"
((flips >= 10 && colours == 3)) || fail "the readings did not overlap enough flips"
