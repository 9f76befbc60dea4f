#!/usr/bin/env bash
# sites.sh PROGRAM
#
# A statistic changes nothing in a counterexample, and a wrapper's callers are separate sites.
set -euo pipefail

program=$1

replayed() {
  local token
  token=$("$program" check "$1" --engine rc11 --jobs 1 --json | jq -r '.models[0].failure.replay' || true)
  shift
  "$program" replay "$token" "$@" | sed '/^--- /d' || true
}

for bug in race stale; do
  for format in text mermaid; do
    plain=$(replayed "statistic.${bug}_without" --no-places --format "$format")
    [[ $plain == *Why* && $plain != *.cpp* ]]
    diff <(echo "$plain") <(replayed "statistic.${bug}_with" --no-places --format "$format")
  done
  [[ $(replayed "statistic.${bug}_with" --every-step) == *'fetch_add box.calls'* ]]
done

# One caller of each wrapper needs its order, and the other does not.
audit=$("$program" audit wrapper.two_callers --jobs 1 --json || true)
echo "$audit"
[[ $(grep -oE '"steps.cpp:[0-9]+@steps.cpp:[0-9]+"' <<<"$audit" | sort -u | wc -l) == 4 ]]
[[ $(jq '[.sites[] | select(.status == "removable")] | length' <<<"$audit") == 2 ]]
token=$(grep -oE 'fp1-[A-Za-z0-9_-]+' <<<"$audit" | sed -n 1p)
[[ $("$program" replay "$token" || true) == *'race on payload'* ]]

small=$("$program" audit wrapper.small_class --jobs 1 --json || true)
[[ $(jq '.sites | length' <<<"$small") == 1 && $small != *@steps.cpp* ]]

repair=$("$program" repair wrapper.too_weak --jobs 1 || true)
echo "$repair"
[[ $(grep -oE 'steps.cpp:[0-9]+@steps.cpp:[0-9]+' <<<"$repair" | sort -u | wc -l) == 1 ]]
