#!/usr/bin/env bash
# beside_genmc.sh BIN GENMC [PROGRAM...]
#
# Checks the C programs in programs/, or those that are named, with Fencepost and with GenMC, and
# prints a Markdown table of their CPU seconds to the verdict. BIN is the folder that holds
# fencepost-programs and fencepost-cpu-time, and GENMC is a genmc that you have built.
#
# Each time is the median of REPETITIONS runs (default 3). A tool that has no verdict after LIMIT
# CPU seconds (default 60) is stopped. The exit status is 1 unless both pass every program.
set -euo pipefail
if (($# < 2)) || [[ ! -x $1/fencepost-programs || ! -x $1/fencepost-cpu-time || ! -x $2 ]]; then
  echo "usage: $0 BIN GENMC [PROGRAM...]" >&2
  exit 2
fi
bin=$1
genmc=$2
shift 2
sources=$(dirname "$0")/programs
programs=("$@")
((${#programs[@]})) || mapfile -t programs < <(basename -s .c "$sources"/*.c)
for name in "${programs[@]}"; do
  [[ -f $sources/$name.c ]] || { echo "there is no program '$name' in $sources" >&2 && exit 2; }
done
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

# timed TOOL COMMAND...: adds a line to $scratch/TOOL.times, and leaves the output in TOOL.out.
timed() {
  local status=0
  (ulimit -c 0 -t "${LIMIT:-60}" && exec "$bin/fencepost-cpu-time" "$scratch/time" "${@:2}") \
    >"$scratch/$1.out" 2>&1 || status=$?
  cat "$scratch/time" >>"$scratch/$1.times"
  return "$status"
}

# median TOOL COLUMN
median() { cut -d ' ' -f "$2" "$scratch/$1.times" | jq -s 'sort | .[length / 2 | floor]'; }

# Prints the name, then our executions and seconds, then GenMC's executions, its seconds without
# its compiler, and with it. The executions are "-" for a tool that did not pass the program.
measure() {
  local name=$1 ours=0 theirs=0 round
  rm -f "$scratch"/*.times
  for ((round = 0; round < ${REPETITIONS:-3}; ++round)); do
    if [[ $ours != - ]]; then
      timed fencepost "$bin/fencepost-programs" check "programs.$name" --jobs 1 --json &&
        ours=$(jq -e '.models[0] | select(.verdict == "exhausted").executions' \
          "$scratch/fencepost.out") || ours=-
    fi
    if [[ $theirs != - ]]; then
      timed genmc "$genmc" "$sources/$name.c" &&
        theirs=$(grep -oP 'complete executions explored: \K\d+' "$scratch/genmc.out") || theirs=-
    fi
  done
  echo "$name $ours $(median fencepost 2) $theirs $(median genmc 1) $(median genmc 2)"
}

echo "| Program | Executions | CPU s | GenMC's executions | Its CPU s | With its compiler | Times as fast |"
echo '|---|--:|--:|--:|--:|--:|--:|'
for name in "${programs[@]}"; do measure "$name"; done | awk '
  {
    both = $2 != "-" && $4 != "-"
    ratio = both ? sprintf("%.2f", $5 / $3) : "no verdict"
    printf "| `%s` | %s | %.3f | %s | %.3f | %.3f | %s |\n", $1, $2, $3, $4, $5, $6, ratio
    fflush()
    if (both) { logs += log($5 / $3); slower += $5 < $3; ++counted }
  }
  END {
    if (counted) {
      printf "\nThe geometric mean of %d ratios is %.2f, and Fencepost is slower on %d.\n",
        counted, exp(logs / counted), slower
    }
    if (counted == NR) exit
    printf "It leaves out %d that a tool did not pass.\n", NR - counted
    exit 1
  }'
