#!/usr/bin/env bash
# verdicts.sh FENCEPOST
#
# Compares what rc11 finds in each model here with verdicts.txt, which comes from the memory model
# and not from a run. Unlike `fencepost check`, it also fails if a model has gone, or if the
# load-buffering race is not all that tells buffered_credit from its fix.
set -euo pipefail

"$1" check 'known_bugs.*' --engine rc11 --json |
  jq -r '.models[] | [(.name | ltrimstr("known_bugs.")), .failure.kind // .verdict,
                      (select(.name | contains("buffered_credit")) | .load_buffering_races[]
                       | "load-buffering", .read, .write)] | join(" ")' |
  diff "$(dirname "$0")/verdicts.txt" -
