#!/usr/bin/env bash
# shows.sh PROGRAM SOURCE...
#
# Above a model, "// shows: TEXT" says that its counterexample has the text, under each engine that
# finds one, and "// hides: TEXT" that it does not. None may hold a description in place of a name.
set -euo pipefail

program=$1
shift
status=0
rules=()

compare() {
  local model=$1 engine output rule found=0 unmet
  for engine in rc11 relacy; do
    output=$("$program" check "$model" --engine "$engine" --jobs 1 --verbose | grep -v 'replay fp1-' || true)
    grep -q '^--- .*: failed' <<<"$output" || continue
    found=1
    unmet=
    for rule in "${rules[@]}" 'hides: <'; do
      case $rule in
      shows:*) [[ $output == *"${rule#shows: }"* ]] ;;
      *) [[ $output != *"${rule#hides: }"* ]] ;;
      esac || unmet+=" [$rule]"
    done
    [[ -z $unmet ]] && continue
    printf '%s (%s) does not meet%s:\n%s\n' "$model" "$engine" "$unmet" "$output"
    status=1
  done
  ((found)) || {
    echo "$model has no counterexample"
    status=1
  }
}

while IFS= read -r line; do
  if [[ $line =~ ^//\ ((shows|hides):\ .*) ]]; then
    rules+=("${BASH_REMATCH[1]}")
  elif [[ $line =~ ^FENCEPOST_MODEL\(([a-z_]+),\ ([a-z_]+) && ${#rules[@]} != 0 ]]; then
    compare "${BASH_REMATCH[1]}.${BASH_REMATCH[2]}"
    rules=()
  fi
done < <(cat "$@")
exit "$status"
