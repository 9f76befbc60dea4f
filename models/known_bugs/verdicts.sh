#!/usr/bin/env bash
# verdicts.sh FENCEPOST
#
# Compares what rc11 finds in each model here with verdicts.txt, which comes from the memory model
# and not from a run. Unlike `fencepost check`, it also fails if a model has gone.
set -euo pipefail

"$1" check 'known_bugs.*' --engine rc11 --json |
  jq -r '.models[] | [(.name | ltrimstr("known_bugs.")), .failure.kind // .verdict] | join(" ")' |
  diff "$(dirname "$0")/verdicts.txt" -
