#!/usr/bin/env bash
# tokens.sh FOLDER PROGRAM NAME: each token in tokens/NAME.tsv replays to the failure beside it.
#
# The checker's wording may change, so this compares what a summary states: the kind of failure, the
# threads, the lines of the model, and the model's own message.
source "$(dirname "$0")/common.sh"

facts() { grep -oE 'thread [0-9]+|(seam|instrumented)\.cpp:[0-9]+' <<<"$1" | sed 's/^thread 0$/main/'; }

count=0
while IFS=$'\t' read -r model kind message token; do
  run 1 "$2" replay "$token"
  summary=$(sed -n "/^$kind\b/,/^\$/p" <<<"$output")
  [[ $summary ]] || fail "$model does not fail with $kind: $output"
  while IFS= read -r fact; do
    grep -qwF -- "$fact" <<<"$summary" || fail "$model: '$fact' is not in: $summary"
  done < <(
    facts "${message%%\\n*}"
    [[ $kind != check ]] || echo "${message% (thread *}"
  )
  ((++count))
done <"$stored/tokens/$3.tsv"
((count > 0)) || fail "there are no tokens"
echo "$count tokens replayed"
