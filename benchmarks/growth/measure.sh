#!/usr/bin/env bash
# measure.sh BIN [SUITE...]
#
# Runs each model of fencepost-growth, which is in the folder BIN, at one size and at ten times that
# size, and prints a Markdown table of CPU seconds and their ratio. The suites are steps, trace,
# outcomes and heap. The exit status is 1 if a ratio is over 20, or if the heap costs more than six
# times its size in memory. SIZE sets the smaller size (default 10000), and half of it for the heap.
set -euo pipefail
if (($# == 0)) || [[ ! -x $1/fencepost-growth || ! -x $1/fencepost-cpu-time ]]; then
  echo "usage: $0 BIN [SUITE...]" >&2
  exit 2
fi
bin=$1
shift
(($#)) || set -- steps trace outcomes heap
for suite; do
  [[ $suite =~ ^(steps|trace|outcomes|heap)$ ]] || { echo "there is no suite '$suite'" >&2 && exit 2; }
done
size=${SIZE:-10000}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# timed STATUS ARGUMENT...: prints the CPU seconds and the peak KiB of a command that must end with
# this status. Its output is left in $scratch/out.
timed() {
  local status=0
  "$bin/fencepost-cpu-time" "$scratch/time" "$bin/fencepost-growth" "${@:2}" >"$scratch/out" || status=$?
  if ((status != $1)); then
    echo "at N=$N, '${*:2}' ended with status $status" >&2
    return 1
  fi
  cut -d ' ' -f 2,3 "$scratch/time"
}

search() { timed "$1" check "${@:2}" --engine rc11 --jobs 1 --time-limit 600; }

# Each of these takes a model's name.
passing() { search 0 "$1"; }
as_text() { search 1 "$1"; }
as_json() { search 1 "$1" --json && jq -r '.models[0].failure.replay' "$scratch/out" >"$scratch/token-$N"; }
replayed() { timed 1 replay - --every-step <"$scratch/token-$N"; }
one_shard() { search 3 "$1" --json --shard "${2:-1}/2" && mv "$scratch/out" "$scratch/shard-$N-${2:-1}"; }
merged() { one_shard "$1" 2 >/dev/null && timed 0 merge "$scratch/shard-$N"-[12]; }

# row FUNCTION MODEL [SIZE]: prints the model, the function, the size, and what each size cost.
row() {
  local small=${3:-$size} one ten
  one=$(N=$small "$1" "$2")
  ten=$(N=$((10 * small)) "$1" "$2")
  echo "$2 $1 $small $one $ten"
}

rows_of() {
  local name
  for name in $("$bin/fencepost-growth" list "$1.*" | grep -oE "^$1\.\w+"); do
    case $1 in
      steps) row passing "$name" ;;
      trace) for way in as_text as_json replayed; do row "$way" "$name"; done ;;
      outcomes) for way in one_shard merged; do row "$way" "$name"; done ;;
      heap) row passing "$name" $((size / 2)) ;;
    esac
  done
}

echo '| Model | N | CPU s | At ten times N | Ratio | Memory over heap |'
echo '|---|--:|--:|--:|--:|--:|'
for suite; do rows_of "$suite"; done | awk '
  {
    gsub("_", " ", $2)
    # The heap is N KiB. The figure is for the whole process at the larger size.
    memory = $1 ~ /^heap/ ? $7 / (10 * $3) : 0
    printf "| `%s`%s | %d | %.3f | %.3f | %.1f | %s |\n", $1, $2 == "passing" ? "" : ", " $2, $3,
      $4, $6, $6 / $4, memory ? sprintf("%.1f", memory) : ""
    fflush()
    if ($6 / $4 > 20 || memory > 6) missed = 1
  }
  END { exit missed }'
