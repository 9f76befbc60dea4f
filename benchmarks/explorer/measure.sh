#!/usr/bin/env bash
# measure.sh PROGRAM instructions|seconds|jobs|shards|memory
#
# Measures the explorer in PROGRAM, which is fencepost-workloads, and prints a Markdown table.
set -euo pipefail
program=$1
workloads=(push add mark readers ring chain stores)
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# search MODEL [ARGUMENT...]: prints its entry in the JSON.
search() { "$program" check --json --engine rc11 "$@" | jq -c '.models[0]'; }

median() { jq -s 'sort | .[length / 2 | floor]'; }

# Prints the instructions and the executions of the process that searches, which is the busier one.
count_instructions() {
  local executions
  executions=$(valgrind --quiet --tool=callgrind --callgrind-out-file="$scratch/$1.%p" \
    "$program" check "$1" --json --engine rc11 --jobs 1 2>"$scratch/log" | jq '.models[0].executions')
  echo "$(sed -n 's/^summary: //p' "$scratch/$1".* | sort -n | tail -1) $executions"
}

# Starting up costs the same at N=2, so that run is subtracted.
measure_instructions() {
  local name small base
  echo '| Workload | Executions | Instructions for each |'
  echo '|---|--:|--:|'
  for name in "${workloads[@]}"; do
    small=$(count_instructions "$name.small")
    base=$(count_instructions "$name.base")
    awk '{ printf "| %s | %d | %.0f |\n", $1, $3, ($2 - $4) / ($3 - $5) }' <<<"$name $small $base"
  done
}

# Prints user and system seconds together, and leaves the JSON in $scratch/out.
cpu_seconds() {
  local TIMEFORMAT='%U %S'
  { time "$program" check --json --jobs 1 "$@" >"$scratch/out" || (($? == 3)); } 2>&1 |
    awk '{ print $1 + $2 }'
}

measure_seconds() {
  local name exact executions relacy
  echo '| Workload | Executions | rc11, CPU s | Relacy, CPU s | Relacy, verdict |'
  echo '|---|--:|--:|--:|---|'
  for name in "${workloads[@]}"; do
    exact=$(for _ in 1 2 3; do cpu_seconds "$name.large" --engine rc11; done | median)
    executions=$(jq '.models[0].executions' "$scratch/out")
    relacy=$(cpu_seconds "$name.large" --engine relacy --time-limit 5)
    echo "| $name | $executions | $exact | $relacy |" \
      "$(jq -r '.models[0] | "\(.verdict) after \(.executions)"' "$scratch/out") |"
  done
}

measure_jobs() {
  local many one several
  many=$(nproc)
  for _ in 1 2 3; do
    search chain.huge --jobs 1 | jq .seconds >>"$scratch/one"
    search chain.huge --jobs "$many" | jq .seconds >>"$scratch/several"
  done
  one=$(median <"$scratch/one")
  several=$(median <"$scratch/several")
  echo "| --jobs 1, s | --jobs $many, s | Ratio |"
  echo '|--:|--:|--:|'
  awk '{ printf "| %.2f | %.2f | %.2f |\n", $1, $2, $1 / $2 }' <<<"$one $several"
}

measure_shards() {
  # A shard's status is never 0. `merge` refuses the set if one of them broke.
  seq 16 | parallel --quote --results "$scratch/shard-{}.out" \
    "$program" check '*.large' --engine rc11 --jobs 1 --json --shard {}/16 >/dev/null || true
  "$program" merge --json "$scratch"/shard-*.out >"$scratch/merged"
  "$program" check '*.large' --engine rc11 --json >"$scratch/whole"
  echo '| Workload | One search | Sixteen shards, merged | Largest shard over the mean |'
  echo '|---|--:|--:|--:|'
  jq -rs 'map(.models) | transpose[] | .[0].name as $name | map(.executions)
          | "| \($name) | \(.[0]) | \(.[1]) | \((.[2:] | max) * 1600 / .[1] | round / 100) |"' \
    "$scratch/whole" "$scratch/merged" "$scratch"/shard-*.out
}

measure_memory() {
  local name
  echo '| Model | Executions | Peak resident KiB |'
  echo '|---|--:|--:|'
  for name in mark.small mark.large; do
    env time -f %M -o "$scratch/peak" "$program" check "$name" --json --engine rc11 --jobs 1 >"$scratch/out"
    echo "| $name | $(jq '.models[0].executions' "$scratch/out") | $(<"$scratch/peak") |"
  done
}

"measure_$2"
