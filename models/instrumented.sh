#!/usr/bin/env bash
# instrumented.sh FENCEPOST_INSTRUMENTED
#
# Checks the models of the instrumented build, less those that take too long for every commit.
# `fencepost-instrumented check` runs them all.
set -euo pipefail

slow=(
  allocator.grace_period_prevents_aba
  allocator.two_threads_churn
  epoch.two_readers_and_two_writers
  live_map.three_markers_elect_one
  stealing.parallel_mark_reaches_everything
  stealing.three_workers_withdraw
)
printf 'Left out as too slow: %s\n' "${slow[@]}"
quick=$("$1" list | grep --invert-match --line-regexp --fixed-strings "${slow[@]/#/--regexp=}")
mapfile -t quick <<<"$quick"
exec "$1" check --engine rc11 "${quick[@]}"
